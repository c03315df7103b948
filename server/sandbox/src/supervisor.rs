//! The helper that serves a sandbox from outside for as long as it runs, with or without a server: its proxy, its
//! ports and its repository.

use std::net::Ipv4Addr;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::channel::{self, Channel};
use super::network::gate::Gate;
use super::network::ports::{Forwards, Inside};
use super::network::{PROXY_PORT, Policy, proxy};
use super::report::Reporter;
use super::repository::Outcome;
use super::start::Orders;

const ROUND: Duration = Duration::from_millis(300);

/// A git on either side holds its locks for a moment. What fails for longer is told, and tried less often.
const BRIEF: Duration = Duration::from_secs(3);

pub fn main(mut orders: Orders, control: &Channel, sockets: Channel, lease: impl AsFd) -> Result<()> {
    let reporter = Arc::new(Reporter::new(orders.report.clone()));
    let served = serve(&mut orders, &reporter, control, sockets);
    drop(lease);
    tell(&reporter, orders.tenancy.settle(false));
    reporter.change(|report| (report.questions, report.doings.ports) = Default::default());
    served
}

/// Until the sandbox has ended.
fn serve(orders: &mut Orders, reporter: &Arc<Reporter>, control: &Channel, sockets: Channel) -> Result<()> {
    let max_memory = (control.receive()?.0 != 0).then_some(orders.max_memory);
    reporter.change(|report| {
        (report.doings.max_memory, report.doings.max_processes) = (max_memory, orders.max_processes);
    });
    let inside = Inside::new(sockets, control.receive_descriptor()?);
    if let Some(policy) = orders.policy.take() {
        open_network(policy, inside, reporter.clone()).context("its proxy cannot start")?;
    } else {
        // Or `init` would hear of its end over and over.
        std::mem::forget(inside);
    }
    control.send(channel::READY, None)?;
    let (mut failing_since, mut pause) = (None, ROUND);
    while poll(&mut [PollFd::new(control, PollFlags::IN)], Some(&Timespec::try_from(pause)?)).unwrap_or(0)
        == 0
    {
        let outcome = orders.tenancy.exchange();
        failing_since = outcome.as_ref().err().map(|_| failing_since.unwrap_or_else(Instant::now));
        pause = if failing_since.is_some_and(|since| since.elapsed() > BRIEF) { BRIEF } else { ROUND };
        if outcome.is_ok() || pause == BRIEF {
            tell(reporter, outcome);
        }
    }
    Ok(())
}

fn tell(reporter: &Reporter, outcome: Result<Outcome>) {
    reporter.change(|report| match outcome {
        Ok(Outcome { kept, problem }) => (report.doings.kept, report.doings.git_problem) = (kept, problem),
        Err(error) => report.doings.git_problem = Some(format!("Its commits do not come out: {error:#}")),
    });
}

/// On a thread of its own, which ends with the process.
fn open_network(policy: Policy, inside: Inside, reporter: Arc<Reporter>) -> Result<()> {
    overpane_base::descriptors::raise();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (gate, mut forwards) = (Arc::new(Gate::new(policy, inside, reporter)), Forwards::default());
    runtime.block_on(async {
        let listener = gate.inside.listen((Ipv4Addr::LOCALHOST, PROXY_PORT).into())?;
        tokio::spawn(proxy::serve(listener, gate.clone()));
        forwards.update(&gate);
        anyhow::Ok(())
    })?;
    let work = async move {
        let keep_forwarding = async {
            loop {
                tokio::time::sleep(ROUND).await;
                forwards.update(&gate);
            }
        };
        tokio::join!(gate.find_registries(), keep_forwarding)
    };
    std::thread::Builder::new().spawn(move || runtime.block_on(work))?;
    Ok(())
}
