//! QR codes for the page.

use qrcode::QrCode;
use qrcode::render::svg;

/// `None` for a text that is too long for one.
pub fn svg(text: &str) -> Option<String> {
    QrCode::new(text).ok().map(|code| code.render::<svg::Color>().build())
}
