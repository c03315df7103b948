//! Resources and states in Prometheus's text format. No I/O.

use std::fmt::Write;

use overpane_shared::activity::{Resources, Usage};
use overpane_shared::hosts::Host;
use overpane_shared::pane::Pane;
use overpane_shared::usage::{self, UsageRow};

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

#[derive(Default)]
struct Page(String);

impl Page {
    /// A name that ends in `_total` is a counter's. Each sample has its labels, in braces or empty.
    fn family(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = (String, f64)>) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let _ = writeln!(self.0, "# HELP overpane_{name} {help}\n# TYPE overpane_{name} {kind}");
        for (labels, value) in samples {
            let _ = writeln!(self.0, "overpane_{name}{labels} {value}");
        }
    }

    /// `labelled` gives a subject's labels, with more after them. A cost that is unknown has no sample.
    fn tokens<T>(
        &mut self,
        of: &str,
        all: &[(T, usage::Usage)],
        labelled: impl Fn(&T, &[(&str, &str)]) -> String,
    ) {
        let counts = all.iter().flat_map(|(subject, usage)| {
            usage.by_kind().map(|(kind, tokens)| (labelled(subject, &[("kind", kind)]), tokens as f64))
        });
        self.family(&format!("{of}_tokens_total"), &format!("The tokens of a {of}'s requests."), counts);
        let costs =
            all.iter().filter_map(|(subject, usage)| Some((labelled(subject, &[]), usage.cost_usd?.into())));
        self.family(&format!("{of}_cost_dollars_total"), "Their estimated cost, where it is known.", costs);
    }

    fn single(&mut self, name: &str, help: &str, value: f64) {
        self.family(name, help, [(String::new(), value)]);
    }
}

fn labels(pairs: &[(&str, &str)]) -> String {
    let escaped = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let pairs: Vec<String> =
        pairs.iter().map(|(name, value)| format!("{name}=\"{}\"", escaped(value))).collect();
    format!("{{{}}}", pairs.join(","))
}

/// `panes` may be any host's. Processes are this host's alone. `models` has each host's name and tokens.
pub fn page(
    activity: &Resources,
    samples: u64,
    panes: &[Pane],
    hosts: &[Host],
    viewers: usize,
    models: &[(String, Vec<UsageRow>)],
) -> String {
    let mut page = Page::default();
    let Resources { machine, overpane, .. } = activity;
    page.family(
        "build_info",
        "The server's version.",
        [(labels(&[("version", env!("CARGO_PKG_VERSION"))]), 1.0)],
    );
    page.single("viewers", "Open pages and attached terminals.", viewers as f64);
    page.single("samples_total", "Readings of the process table.", samples as f64);
    page.single("machine_cores", "The machine's cores.", activity.cores.into());
    page.single(
        "machine_busy_cores",
        "Cores in use since the sample before.",
        f64::from(machine.cpu).round() / 100.0,
    );
    page.single("machine_memory_bytes", "The machine's memory.", activity.total_memory as f64);
    page.single("machine_memory_used_bytes", "Memory in use.", machine.memory as f64);
    page.single("own_cpu_seconds_total", "CPU time of the server and the keepers.", overpane.cpu_seconds);
    page.single("own_memory_bytes", "Resident memory of the server and the keepers.", overpane.memory as f64);
    let reachable = |host: &Host| (labels(&[("host", &host.name)]), u8::from(host.reachable).into());
    page.family("host_reachable", "Whether the link to a host is up.", hosts.iter().map(reachable));

    let of = |pane: &Pane, more: &[(&str, &str)]| {
        labels(
            &[&[("pane", &*pane.id.to_string()), ("name", &*pane.name), ("host", &*pane.host)], more]
                .concat(),
        )
    };
    let state = |pane: &Pane| {
        let agent = pane.agent.as_ref().map_or("", |agent| &agent.kind);
        (of(pane, &[("agent", agent), ("state", pane.state())]), 1.0)
    };
    page.family("pane_state", "A pane's agent's state, or else its status.", panes.iter().map(state));
    let decisions = panes.iter().map(|pane| (of(pane, &[]), pane.decisions.len() as f64));
    page.family("pane_decisions", "Decisions that wait for a person.", decisions);
    let spending: Vec<_> =
        panes.iter().filter_map(|pane| Some((pane, pane.agent.as_ref()?.activity.usage?))).collect();
    page.tokens("pane", &spending, |pane, more| of(pane, more));
    let models =
        models.iter().flat_map(|(host, rows)| rows.iter().map(move |row| ([&row.name, host], row.usage)));
    page.tokens("model", &models.collect::<Vec<_>>(), |[model, host], more| {
        labels(&[&[("model", model.as_str()), ("host", host.as_str())], more].concat())
    });
    let mut usage = |name, help, value: fn(&Usage) -> f64| {
        let samples = activity.panes.iter().filter_map(|used| {
            Some((of(panes.iter().find(|pane| pane.id == used.pane)?, &[]), value(&used.usage)))
        });
        page.family(name, help, samples);
    };
    usage("pane_cpu_seconds_total", "CPU time of a pane's processes.", |usage| usage.cpu_seconds);
    usage("pane_memory_bytes", "Resident memory of a pane's processes.", |usage| usage.memory as f64);
    usage("pane_processes", "A pane's processes.", |usage| usage.process_count.into());
    usage("pane_listening_ports", "TCP addresses that a pane listens on.", |usage| usage.ports.len() as f64);
    page.0
}
