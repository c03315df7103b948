//! Box-drawing characters, U+2500 to U+257F.

use std::ops::Range;

use super::Bitmap;

/// For each character, its arms to the left, right, top and bottom: 1 is light, 2 heavy and 3 double.
#[rustfmt::skip]
const ARMS: [u16; 128] = [
    0x1100, 0x2200, 0x0011, 0x0022, 0x1100, 0x2200, 0x0011, 0x0022, // ─━│┃┄┅┆┇
    0x1100, 0x2200, 0x0011, 0x0022, 0x0101, 0x0201, 0x0102, 0x0202, // ┈┉┊┋┌┍┎┏
    0x1001, 0x2001, 0x1002, 0x2002, 0x0110, 0x0210, 0x0120, 0x0220, // ┐┑┒┓└┕┖┗
    0x1010, 0x2010, 0x1020, 0x2020, 0x0111, 0x0211, 0x0121, 0x0112, // ┘┙┚┛├┝┞┟
    0x0122, 0x0221, 0x0212, 0x0222, 0x1011, 0x2011, 0x1021, 0x1012, // ┠┡┢┣┤┥┦┧
    0x1022, 0x2021, 0x2012, 0x2022, 0x1101, 0x2101, 0x1201, 0x2201, // ┨┩┪┫┬┭┮┯
    0x1102, 0x2102, 0x1202, 0x2202, 0x1110, 0x2110, 0x1210, 0x2210, // ┰┱┲┳┴┵┶┷
    0x1120, 0x2120, 0x1220, 0x2220, 0x1111, 0x2111, 0x1211, 0x2211, // ┸┹┺┻┼┽┾┿
    0x1121, 0x1112, 0x1122, 0x2121, 0x1221, 0x2112, 0x1212, 0x2221, // ╀╁╂╃╄╅╆╇
    0x2212, 0x2122, 0x1222, 0x2222, 0x1100, 0x2200, 0x0011, 0x0022, // ╈╉╊╋╌╍╎╏
    0x3300, 0x0033, 0x0301, 0x0103, 0x0303, 0x3001, 0x1003, 0x3003, // ═║╒╓╔╕╖╗
    0x0310, 0x0130, 0x0330, 0x3010, 0x1030, 0x3030, 0x0311, 0x0133, // ╘╙╚╛╜╝╞╟
    0x0333, 0x3011, 0x1033, 0x3033, 0x3301, 0x1103, 0x3303, 0x3310, // ╠╡╢╣╤╥╦╧
    0x1130, 0x3330, 0x3311, 0x1133, 0x3333, 0x0101, 0x1001, 0x1010, // ╨╩╪╫╬╭╮╯
    0x0110, 0x0000, 0x0000, 0x0000, 0x1000, 0x0010, 0x0100, 0x0001, // ╰╱╲╳╴╵╶╷
    0x2000, 0x0020, 0x0200, 0x0002, 0x1200, 0x0012, 0x2100, 0x0021, // ╸╹╺╻╼╽╾╿
];

const DOUBLE: i32 = 3;

pub(super) fn draw(bitmap: &mut Bitmap, line: char, stroke: i32) {
    let packed = ARMS[line as usize - '─' as usize];
    let arms = [12, 8, 4, 0].map(|shift| i32::from(packed >> shift & 0xf));
    match line {
        '╭'..='╰' => arc(bitmap, arms[1] > 0, arms[3] > 0, stroke),
        '╱'..='╳' => diagonals(bitmap, line != '╲', line != '╱', stroke),
        _ => straight(bitmap, arms, stroke),
    }
    let dashes = match line {
        '╌'..='╏' => 2,
        '┄'..='┇' => 3,
        '┈'..='┋' => 4,
        _ => 0,
    };
    let (width, height) = (bitmap.area.width, bitmap.area.height);
    for dash in 1..=dashes {
        let gap = |length: i32| dash * length / dashes - (length / dashes / 3).max(1)..dash * length / dashes;
        if arms[0] > 0 {
            bitmap.fill(gap(width), 0..height, 0)
        } else {
            bitmap.fill(0..width, gap(height), 0)
        }
    }
}

/// The pixels that a line of some weight covers, across a cell.
fn band(extent: i32, weight: i32, stroke: i32) -> Range<i32> {
    let start = (extent - stroke) / 2 - (weight - 1) * stroke / 2;
    start..start + weight * stroke
}

/// A double line is a triple-width one with its middle taken out, once all arms are there.
fn straight(bitmap: &mut Bitmap, arms: [i32; 4], stroke: i32) {
    for (carving, arm) in [false, true].into_iter().flat_map(|carving| (0..4).map(move |arm| (carving, arm)))
    {
        let (horizontal, leading, weight) = (arm < 2, arm % 2 == 0, arms[arm]);
        if weight == 0 || (carving && weight != DOUBLE) {
            continue;
        }
        let (width, height) = (bitmap.area.width, bitmap.area.height);
        let (length, breadth) = if horizontal { (width, height) } else { (height, width) };
        let crossing = [arms[arm ^ 2], arms[arm ^ 3]];
        let joint = band(length, if carving { 1 } else { crossing[0].max(crossing[1]).max(1) }, stroke);
        // The gap in a double line stops at a single line that ends or crosses it.
        let through =
            !carving || crossing.contains(&DOUBLE) || (arms[arm ^ 1] == DOUBLE && crossing.contains(&0));
        let meets = if leading == through { joint.end } else { joint.start };
        let along = if leading { 0..meets } else { meets..length };
        let (across, alpha) =
            if carving { (band(breadth, 1, stroke), 0) } else { (band(breadth, weight, stroke), 255) };
        if horizontal { bitmap.fill(along, across, alpha) } else { bitmap.fill(across, along, alpha) }
    }
}

fn arc(bitmap: &mut Bitmap, rightward: bool, downward: bool, stroke: i32) {
    let (width, half) = (bitmap.extent().0, f64::from(stroke) / 2.0);
    let middle = |extent| f64::from(band(extent, 1, stroke).start) + half;
    let (middle_x, middle_y) = (middle(bitmap.area.width), middle(bitmap.area.height));
    let radius = middle_x.min(width - middle_x);
    bitmap.shade(|x, y| {
        let x = if rightward { x - middle_x } else { middle_x - x };
        let y = if downward { y - middle_y } else { middle_y - y };
        ((radius - x).max(0.0).hypot((radius - y).max(0.0)) - radius).abs() <= half
    });
}

pub(super) fn diagonals(bitmap: &mut Bitmap, rising: bool, falling: bool, stroke: i32) {
    let (width, height) = bitmap.extent();
    let near =
        |x: f64, y: f64| (x * height - y * width).abs() / width.hypot(height) <= f64::from(stroke) * 0.55;
    bitmap.shade(|x, y| (falling && near(x, y)) || (rising && near(width - x, y)));
}
