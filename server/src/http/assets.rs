//! The page's files, which the build script compressed and embedded.

use std::sync::Arc;

use axum::Extension;
use axum::extract::State;
use axum::http::header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY};
use axum::http::{HeaderMap, Uri};
use axum::response::Html;

use super::Shared;
use super::error::no_route;
use super::openapi::{self, Prepared};
use crate::remote::Site;
use crate::request_head::header;

struct Asset {
    /// Holds the build or the font's version, so the content never changes.
    url: &'static str,
    kind: &'static str,
    plain: &'static [u8],
    brotli: &'static [u8],
    gzip: &'static [u8],
}

const ASSETS: &[Asset] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

/// Its base leads up from its own address, so it works under whatever path a proxy gives it.
pub async fn page(State(app): Shared, Extension(site): Extension<Arc<Site>>, uri: Uri) -> Html<String> {
    let up = "../".repeat(uri.path().matches('/').count().saturating_sub(1));
    let page = include_str!(concat!(env!("OUT_DIR"), "/index.html"));
    // Tells a page that has no key that it may be signed in all the same.
    let sso = if app.services.config.sso.is_some() { r#"<meta name="sso">"# } else { "" };
    let authority =
        if site.authority().is_some() && site.public.is_none() { r#"<meta name="authority">"# } else { "" };
    Html(page.replacen(r#"<base href="/">"#, &format!(r#"<base href="./{up}">{sso}{authority}"#), 1))
}

pub async fn file(uri: Uri, headers: HeaderMap) -> Prepared<openapi::Asset> {
    let Some(asset) = ASSETS.iter().find(|asset| asset.url == uri.path()) else {
        return Prepared::new(no_route(uri).await);
    };
    let offers = header(&headers, ACCEPT_ENCODING).unwrap_or_default();
    let accepts = |encoding: &str| {
        offers.split(',').map(|offer| offer.split_once(";q=").unwrap_or((offer, "1"))).any(
            |(name, weight)| {
                name.trim() == encoding && weight.trim().parse::<f32>().is_ok_and(|weight| weight > 0.0)
            },
        )
    };
    let packed = [("br", asset.brotli), ("gzip", asset.gzip)].into_iter().find(|(name, _)| accepts(name));
    let always = [
        (CONTENT_TYPE, asset.kind),
        (CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (VARY, "accept-encoding"),
    ];
    let encoding = packed.map(|(name, _)| [(CONTENT_ENCODING, name)]);
    Prepared::new((always, encoding, packed.map_or(asset.plain, |(_, bytes)| bytes)))
}
