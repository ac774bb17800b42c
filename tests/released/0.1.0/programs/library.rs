//! Uses every function and field of the released library, and prints what they give as JSON.
//!
//! The types are spelled out, because cargo-semver-checks does not compare them.

use std::error::Error;
use std::process::ExitCode;
use std::sync::Arc;

use edgeplace::{
    Application, Bottleneck, Bytes, CpuSpeed, Diagnostic, Estimate, Estimator, Flow, Histogram,
    Instance, Measurements, Node, NodeId, Objective, PlaceError, Placement, Placer, Problem,
    Proposal, Rate, Registry, Results, Scenario, Scheduler, Seconds, Settings, Stream, StreamId,
    Study, StudyError, Tier, Topology, VertexId, Watts, command_line, simulate,
};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// Prints the value of each expression, which must have the given type, as a member of an object.
macro_rules! show {
    ($($name:literal: $type:ty = $value:expr;)*) => {$(
        let value: $type = $value;
        println!("{:?}: {value:?},", $name);
    )*};
}

/// Puts every operator on the first node of the cloud that it may use, or leaves it where it is.
struct Remote;

impl Placer for Remote {
    fn place(&self, problem: &Problem<'_>) -> Result<Proposal, PlaceError> {
        let instance: &Instance = problem.instance;
        let current: Option<&Placement> = problem.current;
        let in_cloud = |&node: &NodeId| instance.topology.node(node).tier == Tier::Cloud;
        let placement: Placement = Placement::new(&instance.application, |operator: VertexId| {
            let now = current.map(|current| current.node(operator));
            now.or_else(|| instance.candidates(operator).find(in_cloud)).unwrap()
        });
        let mut proposal = Proposal::from(placement);
        proposal.predicted_makespan = Some(Seconds(0.25));
        proposal.warnings = vec![String::from("far away")];
        Ok(proposal)
    }

    fn suits(&self, _: &Instance) -> Result<(), String> {
        Ok(())
    }
}

fn model(instance: &Instance) -> Outcome {
    let app: &Application = &instance.application;
    let topology: &Arc<Topology> = &instance.topology;
    let objective: Objective = instance.objective;
    let fuse: VertexId = app.find("fuse-north").ok_or("no operator")?;
    let camera: VertexId = app.find("camera-north").ok_or("no source")?;
    let (inputs, outputs): (&[StreamId], &[StreamId]) = (app.inputs(fuse), app.outputs(camera));
    let stream: &Stream = app.stream(outputs[1]);
    let (flow, along): (Flow, Flow) = (app.flow(fuse), app.stream_flow(inputs[0]));
    let (Rate(rate), Bytes(size)) = (flow.rate, flow.size);
    let pin: NodeId = app.pin(camera).ok_or("no pin")?;
    let fog: NodeId = topology.find("uptown").ok_or("no node")?;
    let node: &Node = topology.node(fog);
    let (name, CpuSpeed(cpu), Bytes(memory)): (&String, _, _) = (&node.name, node.cpu, node.memory);
    let (operators, hosts): (&[VertexId], &[NodeId]) = (app.operators(), topology.hosts());
    let Seconds(latency) = topology.latency(pin, fog).ok_or("no route")?;
    let Bytes(footprint) = app.footprint(fuse);
    show! {
        "vertices": Vec<usize> = app.vertices().clone().map(VertexId::index).collect();
        "streams": Vec<usize> = app.streams().clone().map(StreamId::index).collect();
        "counts": [usize; 2] = [app.vertices().len(), app.streams().len()];
        "operators": Vec<&str> = operators.iter().map(|&operator| app.name(operator)).collect();
        "hosts": Vec<usize> = hosts.iter().copied().map(NodeId::index).collect();
        "candidates": Vec<usize> = instance.candidates(fuse).clone().map(NodeId::index).collect();
        "permits": bool = instance.permits(fuse, fog);
        "stream": [&str; 2] = [app.name(stream.from), app.name(stream.to)];
        "probability": f64 = stream.probability;
        "flow": [f64; 5] = [rate, size, flow.paths, along.rate.0, footprint];
        "node": &str = name;
        "fog": bool = node.tier == Tier::Fog && Tier::Edge < Tier::Cloud;
        "cores": u32 = node.cores;
        "capacity": [f64; 3] = [cpu, memory, latency];
        "weights": [f64; 5] =
            [objective.latency, objective.wan, objective.cost, objective.downtime, objective.energy];
        "arithmetic": f64 = (Seconds(1.0) + Seconds(2.0) * 0.5).0;
    }
    Ok(())
}

fn estimates(instance: &Instance, placement: &Placement) -> Outcome {
    let estimate: Result<Estimate, Bottleneck> = Estimate::of(instance, placement);
    let estimate = estimate?;
    let (Seconds(latency), Watts(power)) = (estimate.aggregate_latency, estimate.power);
    let operator = instance.application.find("blur-north").ok_or("no operator")?;
    let fog = instance.topology.find("downtown").ok_or("no node")?;
    let unplaced: Option<Placement> = Estimator::new(instance).placement();
    let mut estimator: Estimator<'_> = Estimator::with(instance, placement);
    let home: NodeId = estimator.node(operator).ok_or("not placed")?;
    let () = estimator.remove(operator);
    let tried: Estimate = estimator.try_on(operator, fog).ok_or("no room")?;
    let load = estimator.trial(|estimator: &mut Estimator<'_>| {
        let () = estimator.place(operator, fog);
        estimator.node_load(fog)
    });
    estimator.place(operator, home);
    let again: Estimate = estimator.estimate().ok_or("not feasible")?;
    let bottleneck: Option<Bottleneck> = estimator.bottleneck();
    show! {
        "estimate": [f64; 4] =
            [latency, estimate.wan_bytes_per_s, estimate.cost_usd_per_month, power];
        "trials": [f64; 3] = [tried.aggregate_latency.0, load, again.aggregate_latency.0];
        "feasible": [bool; 3] = [estimator.is_feasible(), bottleneck.is_none(), unplaced.is_none()];
    }
    Ok(())
}

fn measurements(instance: &Instance, placement: &Placement) -> Outcome {
    let mut settings: Settings = Settings::new(Seconds(5.0), Seconds(30.0));
    let first: Measurements = simulate(instance, placement, &settings);
    (settings.warmup, settings.duration) = (Seconds(1.0), Seconds(20.0));
    (settings.replication, settings.scheduler) = (1_u64, Scheduler::Calendar);
    let mut both: Histogram = first.latency();
    let () = both.merge(&simulate(instance, placement, &settings).latency());
    let latencies: [Option<Seconds>; 3] = [both.mean(), both.max(), both.quantile(0.99_f64)];
    let Seconds(aggregate) = first.aggregate_latency();
    show! {
        "delivered": [u64; 2] = [both.count(), first.visits()];
        "latencies": [f64; 3] = latencies.map(|latency| latency.unwrap().0);
        "measured": [f64; 2] = [aggregate, first.wan_bytes_per_s()];
        "fast": bool = Scheduler::default() == Scheduler::Fast;
    }
    Ok(())
}

/// Never called: it only has to compile.
fn _errors(place: PlaceError, study: StudyError) -> ExitCode {
    if let PlaceError::Infeasible(why) | PlaceError::Failed(why) = place {
        let _: String = why;
    }
    match study {
        StudyError::Input(diagnostic) => drop::<Diagnostic>(diagnostic),
        StudyError::Io { action, path, error, .. } => {
            let _: (&'static str, std::path::PathBuf, std::io::Error) = (action, path, error);
        }
        StudyError::Interrupted { done, total, .. } => {
            let _: (u64, u64) = (done, total);
        }
        _ => {}
    }
    command_line(Registry::default())
}

fn main() -> Outcome {
    let registry: Registry = Registry::new().with("remote", Remote);
    let overrides: &[&str] = &["compare=['remote']", "run.replications=1", "run.duration=10s"];
    let scenario: Result<Scenario, Diagnostic> =
        Scenario::load("scenarios/traffic-lights.toml", overrides, &registry);
    let scenario = scenario?;
    let instance: Result<Instance, Diagnostic> = scenario.instance(0_u64);
    let instance = instance?;
    let placer: Arc<dyn Placer> = registry.get("rtr+rp").ok_or("no placer")?;
    placer.suits(&instance)?;
    let problem: Problem<'_> = Problem::new(&instance, "rtr+rp");
    let placement: Placement = placer.place(&problem)?.placement;
    let mistake: Diagnostic = Scenario::parse("nmae = 1", &registry).err().ok_or("accepted")?;
    let message: &str = mistake.message();

    println!("{{");
    show! {
        "name": &str = scenario.name();
        "seed": u64 = problem.seed();
        "nodes": Vec<usize> =
            instance.application.vertices().map(|vertex| placement.node(vertex).index()).collect();
        "mistake": bool = message.contains("nmae");
    }
    model(&instance)?;
    estimates(&instance, &placement)?;
    measurements(&instance, &placement)?;
    let results: Result<Results, StudyError> = Study::new(&scenario).run();
    let results = results?;
    let warnings: &[String] = results.warnings();
    show! { "warned": bool = warnings.iter().any(|warning| warning.contains("far away")); }
    println!("\"study\":");
    let written: std::io::Result<()> = results.write_json(std::io::stdout());
    println!("}}");
    Ok(written?)
}
