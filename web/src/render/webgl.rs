//! Draws a scene as quads.

use overpane_shared::palette::{Rgb, Slot};

use super::Counters;
use super::atlas::{Atlas, Glyph, Sprite};
use super::font::Font;
use super::gl::{Context, MAX_QUADS, Quad, Vertex};
use crate::model::terminal::metrics::{Metrics, Rect};
use crate::model::terminal::paint::{Mark, paint};
use crate::model::terminal::scene::Scene;

const WHITE: Rgb = Rgb(255, 255, 255);

/// All that lives on the GPU. It is thrown away whole.
pub struct Gpu {
    pub context: Context,
    atlas: Atlas,
    quads: Vec<Quad>,
}

impl Gpu {
    pub fn new(context: Context) -> Self {
        Self { atlas: Atlas::new(&context), context, quads: Vec::new() }
    }

    pub fn forget_glyphs(&mut self) {
        self.atlas = Atlas::new(&self.context);
    }

    /// Draws what differs from `old`, which must be on the canvas.
    pub fn draw(&mut self, scene: &Scene, old: Option<&Scene>, font: &mut Font, counters: &mut Counters) {
        let Some((strips, area)) = scene.damage(old) else { return };
        self.context.clear(area, scene.colors.get(Slot::Background));
        self.context.clip(scene.text_area().between(area.y, area.bottom()));
        let (left, metrics) = (scene.placement.grid.x, scene.placement.metrics);
        counters.rows += strips.len();
        for index in strips {
            let top = scene.top_of(index);
            paint(scene, &scene.strips[index], |mark, color| {
                let moved = |area: Rect, x| Rect { x: left + x + area.x, y: top + area.y, ..area };
                match mark {
                    Mark::Fill(area) => self.push(moved(area, 0), Rect::default(), color, counters),
                    Mark::Figure { x, .. } | Mark::Glyph { x, .. } => {
                        let Some(Sprite { area, texel, colored }) =
                            self.sprite(mark, metrics, font, counters)
                        else {
                            return;
                        };
                        let texels = Rect { x: texel.0, y: texel.1, ..area };
                        self.push(moved(area, x), texels, if colored { WHITE } else { color }, counters);
                    }
                }
            });
        }
        self.flush(counters);
    }

    fn sprite(
        &mut self,
        mark: Mark,
        metrics: Metrics,
        font: &mut Font,
        counters: &mut Counters,
    ) -> Option<Sprite> {
        let glyph = match mark {
            Mark::Fill(_) => return None,
            Mark::Figure { figure, .. } => Glyph::Figure(figure),
            Mark::Glyph { text, form, .. } => text
                .parse()
                .map_or_else(|_| Glyph::Cluster(text.into(), form), |single| Glyph::Char(single, form)),
        };
        let key = (glyph, metrics);
        if let Some(sprite) = self.atlas.get(&key) {
            return Some(sprite);
        }
        let bitmap = match &key.0 {
            Glyph::Char(single, form) => font.rasterize(single.encode_utf8(&mut [0; 4]), *form, metrics)?,
            Glyph::Cluster(text, form) => font.rasterize(text, *form, metrics)?,
            Glyph::Figure(figure) => figure.draw(metrics),
        };
        let bitmap = bitmap.cropped();
        counters.glyphs += 1;
        self.atlas.insert(&key, &bitmap, &self.context).or_else(|| {
            // The quads so far point into the old texture. What is on the canvas no longer needs it.
            self.flush(counters);
            counters.atlas_resets += 1;
            self.atlas = self.atlas.successor(&self.context);
            self.atlas.insert(&key, &bitmap, &self.context)
        })
    }

    fn push(&mut self, area: Rect, texels: Rect, Rgb(red, green, blue): Rgb, counters: &mut Counters) {
        if area.is_empty() {
            return;
        }
        if self.quads.len() == MAX_QUADS {
            self.flush(counters);
        }
        let corner = |right: i32, down: i32| Vertex {
            position: [(area.x + right * area.width) as f32, (area.y + down * area.height) as f32],
            texel: [(texels.x + right * texels.width) as u16, (texels.y + down * texels.height) as u16],
            color: [red, green, blue, 255],
        };
        self.quads.push([corner(0, 0), corner(1, 0), corner(0, 1), corner(1, 1)]);
    }

    fn flush(&mut self, counters: &mut Counters) {
        if !self.quads.is_empty() {
            self.context.draw(&self.quads);
            counters.draws += 1;
            self.quads.clear();
        }
    }
}
