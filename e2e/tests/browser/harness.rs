//! The browsers themselves, so that a broken installation is told from a broken page.

use overpane_e2e::browser::{Browser, Engine, VIEWPORT};
use overpane_e2e::server::Server;
use serde_json::json;

#[tokio::test]
async fn every_engine_has_webgl2_and_shows_its_pixels() {
    for engine in Engine::ALL {
        let browser = Browser::start(engine).await;
        let paint = "const canvas = document.body.appendChild(document.createElement('canvas'));
            const gl = canvas.getContext('webgl2');
            gl.clearColor(0, 1, 0, 1);
            gl.clear(gl.COLOR_BUFFER_BIT);";
        browser.run(paint).await;
        let middle = browser.area("canvas").await.middle();
        let picture =
            browser.until_picture("a green canvas", |picture| picture.at(middle) == [0, 255, 0]).await;
        assert_eq!((picture.width as u32, picture.height as u32), VIEWPORT, "{engine:?}");
    }
}

#[tokio::test]
async fn a_browser_has_nothing_of_the_one_before() {
    let server = Server::start();
    let traces = "return [
        document.cookie, localStorage.left ?? '', (await navigator.serviceWorker.getRegistrations()).length,
        (await navigator.permissions.query({name: 'clipboard-read'})).state, devicePixelRatio]";
    for _ in 0..2 {
        let browser = Browser::start(Engine::Chromium).await;
        browser.open(&server.origin()).await;
        assert_eq!(browser.run(traces).await, json!(["", "", 0, "prompt", 1]));
        browser.allow_clipboard().await;
        assert_eq!(browser.run("return navigator.clipboard.readText()").await, "");

        browser.set_pixel_ratio(2.0).await;
        let leave = "document.cookie = 'left=1'; localStorage.left = 'this';
            await navigator.serviceWorker.register('/worker.js');
            await navigator.clipboard.writeText('left');
            return navigator.clipboard.readText()";
        assert_eq!(browser.run(leave).await, "left");
        assert_eq!(browser.run(traces).await, json!(["left=1", "this", 1, "granted", 2]));
    }
}
