//! A screenshot as pixels.

use std::fmt;
use std::io::Cursor;
use std::path::Path;

pub type Color = [u8; 3];

/// A box in CSS pixels, from the viewport's corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    /// The point that far across and down, each from 0 to 1.
    pub fn at(self, across: f64, down: f64) -> (f64, f64) {
        (self.x + self.width * across, self.y + self.height * down)
    }

    pub fn middle(self) -> (f64, f64) {
        self.at(0.5, 0.5)
    }
}

/// Whether two colours differ by no more than rounding and blending make them.
pub fn near(a: Color, b: Color) -> bool {
    a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= 12)
}

#[derive(Clone, PartialEq)]
pub struct Picture {
    /// In device pixels.
    pub width: usize,
    pub height: usize,
    /// Device pixels per CSS pixel.
    pub ratio: f64,
    /// Row by row.
    pub pixels: Vec<Color>,
}

impl Picture {
    pub fn decode(bytes: &[u8], ratio: f64) -> Self {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
        let mut reader = decoder.read_info().unwrap();
        let mut data = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut data).unwrap();
        assert_eq!(frame.color_type, png::ColorType::Rgba);
        let pixels = data.as_chunks::<4>().0.iter().map(|&[r, g, b, _]| [r, g, b]).collect();
        Self { width: frame.width as usize, height: frame.height as usize, ratio, pixels }
    }

    /// By device pixels.
    pub fn pixel(&self, x: usize, y: usize) -> Color {
        assert!(x < self.width && y < self.height, "{x},{y} is outside {self:?}");
        self.pixels[y * self.width + x]
    }

    /// By CSS pixels.
    pub fn at(&self, (x, y): (f64, f64)) -> Color {
        self.pixel((x * self.ratio) as usize, (y * self.ratio) as usize)
    }

    pub fn middle(&self) -> Color {
        self.pixel(self.width / 2, self.height / 2)
    }

    pub fn crop(&self, area: Area) -> Self {
        let span = |start: f64, length: f64, limit: usize| {
            let device = |css: f64| ((css * self.ratio).round() as usize).min(limit);
            device(start)..device(start + length)
        };
        let (xs, ys) = (span(area.x, area.width, self.width), span(area.y, area.height, self.height));
        let rows = ys.clone().map(|y| &self.pixels[y * self.width..][xs.clone()]);
        Self {
            width: xs.len(),
            height: ys.len(),
            ratio: self.ratio,
            pixels: rows.flatten().copied().collect(),
        }
    }

    /// How many pixels are [`near`] a colour.
    pub fn count(&self, color: Color) -> usize {
        self.pixels.iter().filter(|pixel| near(**pixel, color)).count()
    }

    /// Between its lightest and its darkest pixel, as WCAG counts it.
    pub fn contrast(&self) -> f64 {
        let linear = |level: u8| match f64::from(level) / 255.0 {
            low @ ..=0.04045 => low / 12.92,
            level => ((level + 0.055) / 1.055).powf(2.4),
        };
        let light = self.pixels.iter().map(|pixel| pixel.map(linear));
        let light = light.map(|[red, green, blue]| 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05);
        light.clone().fold(0.0, f64::max) / light.fold(f64::MAX, f64::min)
    }

    pub fn save(&self, path: impl AsRef<Path>) {
        let file = std::fs::File::create(path).unwrap();
        let mut encoder = png::Encoder::new(file, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header().unwrap().write_image_data(self.pixels.as_flattened()).unwrap();
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let middle = self.pixels.get(self.height / 2 * self.width + self.width / 2);
        write!(f, "a picture of {}x{} with {middle:?} in the middle", self.width, self.height)
    }
}
