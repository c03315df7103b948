//! Finds room for glyphs in a square texture, shelf by shelf.

pub struct Packer {
    side: i32,
    x: i32,
    y: i32,
    shelf_height: i32,
}

impl Packer {
    pub fn new(side: i32) -> Self {
        Self { side, x: 0, y: 0, shelf_height: 0 }
    }

    pub fn side(&self) -> i32 {
        self.side
    }

    /// The corner of a free rectangle, or `None` if the texture is full.
    pub fn place(&mut self, width: i32, height: i32) -> Option<(i32, i32)> {
        if self.x + width > self.side {
            *self = Self { y: self.y + self.shelf_height, ..Self::new(self.side) };
        }
        if width > self.side || self.y + height > self.side {
            return None;
        }
        self.x += width;
        self.shelf_height = self.shelf_height.max(height);
        Some((self.x - width, self.y))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_never_overlap_or_leave_the_texture() {
        let (mut packer, mut taken) = (Packer::new(64), [[false; 64]; 64]);
        for (width, height) in (0..).map(|index| (1 + index * 7 % 13, 1 + index * 5 % 11)) {
            let Some((x, y)) = packer.place(width, height) else { break };
            for texel in 0..width * height {
                let taken = &mut taken[(y + texel / width) as usize][(x + texel % width) as usize];
                assert!(!std::mem::replace(taken, true));
            }
        }
        assert!(taken.as_flattened().iter().filter(|taken| **taken).count() > 64 * 64 / 3);
    }
}
