//! The glyphs that are in the texture, and where.

use std::collections::HashMap;

use super::gl::Context;
use crate::model::terminal::metrics::{Metrics, Rect};
use crate::model::terminal::packer::Packer;
use crate::model::terminal::paint::Form;
use crate::model::terminal::raster::{Bitmap, Figure};

const FIRST_SIDE: i32 = 512;

/// Every WebGL2 device takes a texture this large.
const LARGEST_SIDE: i32 = 2048;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Glyph {
    Char(char, Form),
    Cluster(String, Form),
    Figure(Figure),
}

#[derive(Clone, Copy)]
pub struct Sprite {
    /// The area is measured from the corner of the glyph's cell.
    pub area: Rect,
    pub texel: (i32, i32),
    pub colored: bool,
}

pub struct Atlas {
    packer: Packer,
    sprites: HashMap<(Glyph, Metrics), Sprite>,
}

impl Atlas {
    pub fn new(context: &Context) -> Self {
        Self::with_side(FIRST_SIDE, context)
    }

    /// An empty atlas to follow this full one, larger if it can be.
    pub fn successor(&self, context: &Context) -> Self {
        Self::with_side((self.packer.side() * 2).min(LARGEST_SIDE), context)
    }

    fn with_side(side: i32, context: &Context) -> Self {
        context.new_texture(side);
        let mut packer = Packer::new(side);
        // The white texel.
        packer.place(1, 1);
        Self { packer, sprites: HashMap::new() }
    }

    pub fn get(&self, key: &(Glyph, Metrics)) -> Option<Sprite> {
        self.sprites.get(key).copied()
    }

    /// `None` if the atlas is full.
    pub fn insert(&mut self, key: &(Glyph, Metrics), bitmap: &Bitmap, context: &Context) -> Option<Sprite> {
        let area = bitmap.area;
        // Glyphs with no ink take room too, so that the table cannot grow for ever.
        let (x, y) = self.packer.place(area.width.max(4), area.height.max(4))?;
        if !area.is_empty() {
            context.upload(Rect { x, y, ..area }, &bitmap.pixels);
        }
        let sprite = Sprite { area, texel: (x, y), colored: bitmap.is_colored() };
        self.sprites.insert(key.clone(), sprite);
        Some(sprite)
    }
}
