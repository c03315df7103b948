//! Busy panes on a wall that gets no input, through lost contexts and restarts of the server.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use overpane_e2e::browser::{Browser, Color, Engine, Options, near};
use overpane_e2e::patience::LIMIT;
use overpane_e2e::processes;
use overpane_e2e::server::Server;
use rustix::process::{Pid, getpid};
use serde_json::json;

use super::snapshot;
use crate::page::{OUTAGE, Visit};

const INK: Color = [255, 255, 0];

/// Prints, and now and then changes its state, until a file gives the colour and the state to end with.
const BUSY: &str = r#"status() { printf '\e]7501;state=%s\a' "$1"; }
    n=$0; status working
    until [ -s ~/$OVERPANE_PANE ] && read -r color state <~/$OVERPANE_PANE; do
        read -t 0.25
        printf '\e[3%dm%6d\e[0m test orders::case_%d ... ok ─ 日本 %x\n' $((++n % 7 + 1)) $n $RANDOM $RANDOM
        case $((n % 640)) in 0) status blocked:kind=question ;; 300) status done ;; 20 | 340) status working ;; esac
    done
    printf '\e]11;#%s\a\e[H\e[2J\e[38;2;255;255;0m████ the end' $color; status working; status $state; read"#;

fn color_of(pane: usize) -> Color {
    [(pane % 4 * 60) as u8, (pane / 4 % 4 * 60) as u8, (pane / 16 * 40 + 100) as u8]
}

/// In kilobytes, but for the counts.
#[derive(Clone, Copy, Debug)]
struct Memory {
    wasm: u64,
    script: u64,
    browser: u64,
    nodes: u64,
    listeners: u64,
}

impl Memory {
    async fn of(browser: &Browser) -> Self {
        browser.cdp("HeapProfiler.collectGarbage", json!({})).await;
        let counters = browser.cdp("Memory.getDOMCounters", json!({})).await;
        let heap = browser.cdp("Runtime.getHeapUsage", json!({})).await;
        Self {
            wasm: browser.run("return watch.memory.buffer.byteLength").await.as_u64().unwrap() >> 10,
            script: heap["usedSize"].as_f64().unwrap() as u64 >> 10,
            browser: chromium_below(getpid()),
            nodes: counters["nodes"].as_u64().unwrap(),
            listeners: counters["jsEventListeners"].as_u64().unwrap(),
        }
    }
}

fn chromium_below(pid: Pid) -> u64 {
    let is_chromium = processes::status(pid, "Name").is_some_and(|name| name.starts_with("chromium"));
    let own = processes::figure(pid, "RssAnon").filter(|_| is_chromium).unwrap_or(0);
    own + processes::children(pid).into_iter().map(chromium_below).sum::<u64>()
}

/// A long run shares its machine with whatever else comes up, and so waits longer than other tests.
async fn outlast(browser: &Browser, expression: &str) {
    let start = Instant::now();
    while browser.run(&format!("return !!({expression})")).await != true {
        assert!(start.elapsed() < 5 * LIMIT, "gave up waiting for {expression}");
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

struct Soak {
    visit: Visit,
    panes: Vec<String>,
    losses: usize,
    restarts: usize,
}

impl Soak {
    async fn start(panes: usize, viewport: (u32, u32), query: &str) -> Self {
        let visit = Visit::prepare(Options::with_gpu_compositing(Engine::Chromium), Server::start).await;
        visit.browser.set_viewport(viewport.0, viewport.1).await;
        let run = |index: usize| {
            let (name, start) = (format!("busy-{index}"), (index * 10 + 1).to_string());
            visit.server.run(&["--name", &name, "--", "bash", "-c", BUSY, &start])
        };
        let panes = (0..panes).map(run).collect();
        visit.open_wall(&[], query).await;
        visit.browser.until("watch.canvas() && document.querySelector('.wall-page')").await;
        visit.browser.run("watch.first = true").await;
        Self { visit, panes, losses: 0, restarts: 0 }
    }

    /// One of five faults, and the wait until the wall has got over it.
    async fn suffer(&mut self, round: usize, hurry: bool) {
        let Visit { browser, server, .. } = &mut self.visit;
        let fault = ["told", "crash", "silent", "stop", "blank"][round % 5];
        if let "crash" | "stop" = fault {
            if fault == "crash" {
                server.crash()
            } else {
                server.stop()
            }
            outlast(browser, "document.querySelector('.wall-alarm')").await;
            server.spawn();
            outlast(browser, "document.querySelector('.wall[data-link=live]')").await;
            self.restarts += 1;
        } else {
            // A turn of the page would paint over a blank canvas, so the check is brought on with the harm.
            let check = if hurry || fault == "blank" { "watch.fire(15000)" } else { "" };
            let made = browser
                .run(&format!(
                    "while (!watch.canvas()) await new Promise(requestAnimationFrame);
                    const made = watch.made; watch.harm('{fault}'); {check}; return made"
                ))
                .await;
            outlast(browser, &format!("watch.made > {made} && watch.canvas()")).await;
            self.losses += 1;
        }
    }

    /// Gives each pane a colour and a state of its own, and waits until the pages have shown them all.
    async fn finish(&self) {
        let Visit { browser, server, .. } = &self.visit;
        let state_of = |index: usize| match index {
            3 => ("blocked:kind=question", "needs_you"),
            _ if index.is_multiple_of(2) => ("done", "done"),
            _ => ("working", "working"),
        };
        for (index, pane) in self.panes.iter().enumerate() {
            let [red, green, blue] = color_of(index);
            server.write(pane, format!("{red:02x}{green:02x}{blue:02x} {}\n", state_of(index).0));
        }
        browser
            .until(&format!("document.querySelector('.large')?.dataset.pane == '{}'", self.panes[3]))
            .await;
        let (mut unseen, start) = (self.panes.iter().collect::<BTreeSet<_>>(), Instant::now());
        while !unseen.is_empty() {
            assert!(
                start.elapsed() < 5 * LIMIT,
                "never right: {:#?}",
                unseen
                    .iter()
                    .map(|pane| (server.show(pane).state(), server.read(pane), pane))
                    .collect::<Vec<_>>()
            );
            let Some(tiles) = snapshot(browser).await else { continue };
            assert_eq!(tiles[0].0, self.panes[3], "the waiting tile is on every page");
            for (pane, state, picture) in tiles {
                let index = self.panes.iter().position(|each| *each == pane).unwrap();
                if near(picture.middle(), color_of(index))
                    && picture.count(INK) > 100
                    && state == state_of(index).1
                {
                    unseen.remove(&pane);
                }
            }
        }
        let health =
            "return [watch.first, watch.live(), document.querySelectorAll('canvas.terminals').length]";
        assert_eq!(browser.run(health).await, json!([true, 1, 1]), "no reload, one context and one canvas");
        self.visit.assert_quiet_but_for(OUTAGE).await;
    }
}

#[tokio::test]
async fn the_wall_pages_by_itself_and_is_right_after_each_kind_of_fault() {
    let mut soak = Soak::start(12, (900, 600), "?seconds=2").await;
    for round in 0..5 {
        soak.suffer(round, true).await;
    }
    soak.finish().await;
}

#[tokio::test]
#[ignore = "takes 20 minutes, or MINUTES: ./x soak wall"]
async fn sixty_four_busy_panes_leave_the_wall_right_and_its_memory_flat() {
    let minutes: u64 = std::env::var("MINUTES").map_or(20, |minutes| minutes.parse().expect("MINUTES"));
    let mut soak = Soak::start(64, (1920, 1080), "").await;
    let (start, mut samples) = (Instant::now(), Vec::new());
    while start.elapsed().as_secs() < minutes * 60 || samples.len() < 5 {
        let (round, pause) = (samples.len(), tokio::time::sleep(Duration::from_secs(20)));
        soak.suffer(round, false).await;
        pause.await;
        samples.push(Memory::of(&soak.visit.browser).await);
        if round % 3 == 2 {
            println!("{:5} s: {:?}", start.elapsed().as_secs(), samples[round]);
        }
    }
    soak.visit.browser.keep_picture("wall-soak").await;
    soak.finish().await;
    println!("{} lost contexts, {} restarts; all 64 tiles right, on one context", soak.losses, soak.restarts);

    // The first quarter is for warming up. Pages differ in their number of tiles, so medians are compared.
    let quarter = samples.len() / 4;
    let flat = |name: &str, figure: fn(&Memory) -> u64| {
        let median = |samples: &[Memory]| {
            let mut figures: Vec<u64> = samples.iter().map(figure).collect();
            *figures.select_nth_unstable(samples.len() / 2).1
        };
        let (early, late) =
            (median(&samples[quarter..2 * quarter]), median(&samples[samples.len() - quarter..]));
        println!("{name}: {early} in the second quarter, {late} in the last");
        late <= early + early / 10
    };
    let verdicts = [
        flat("WebAssembly, KiB", |memory| memory.wasm),
        flat("script heap, KiB", |memory| memory.script),
        flat("browser processes, KiB", |memory| memory.browser),
        flat("DOM nodes", |memory| memory.nodes),
        flat("listeners", |memory| memory.listeners),
    ];
    assert_eq!(verdicts, [true; 5], "something grew by more than a tenth");
}
