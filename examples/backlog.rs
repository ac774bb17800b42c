//! Steps a rush hour, and moves an operator to the fog when it falls behind.
//! `cargo run --release --example backlog [FOLDER]`

use edgeplace::{Action, Problem, Registry, Results, ResultsFolder, Scenario, Seconds};
use edgeplace::{Simulation, simulate};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let registry = Registry::new();
    let scenario = Scenario::load("rush-hour", &[], &registry)?;
    let (instance, settings) = (scenario.instance(0)?, scenario.settings());
    let placer = registry.get("rtr+rp").ok_or("no such placer")?;
    let placement = placer.place(&Problem::new(&instance, "rtr+rp"))?.placement;
    let fog = instance.topology.find("uptown").ok_or("no such node")?;

    let mut simulation = Simulation::new(instance.clone(), &placement, &settings);
    while simulation.step_until(simulation.now() + Seconds(1.0)) {
        for seen in simulation.observe().operators {
            if seen.backlog > 20 && seen.node != fog && seen.moving_to.is_none() {
                let name = instance.application.name(seen.vertex);
                println!("{}: {name} has {} waiting, and moves", simulation.now(), seen.backlog);
                simulation.apply(&[Action::Move(seen.vertex, fog)])?;
            }
        }
    }

    let left_alone = simulate(&instance, &placement, &settings);
    let results = Results::of(&scenario, [("stay", left_alone), ("move", simulation.finish())])?;
    let folder = std::env::args().nth(1).unwrap_or("reports/backlog".into());
    ResultsFolder::new(folder).replace(true).save(&results)?;
    print!("{}", results.render(false));
    Ok(())
}
