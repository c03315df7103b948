//! The browsers themselves, so that a broken installation is told from a broken page.

use overpane_e2e::browser::{Browser, Engine, VIEWPORT};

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
