//! Picks the replica that gets a message, where chance does not.

use super::keys::Keys;
use super::message::Message;
use crate::model::{Application, KeyGroups, Partition, VertexId};

#[derive(Debug)]
pub enum Partitioner {
    /// Among these positions of replicas, of which there is one at least.
    InTurn {
        among: Vec<usize>,
        next: usize,
    },
    ByKey {
        keys: Keys,
        sender: usize,
        groups: KeyGroups,
    },
}

impl Partitioner {
    /// `None` where there is nothing to pick, or the coin has picked already.
    pub fn new(app: &Application, [from, to]: [VertexId; 2], keys: Option<&Keys>) -> Option<Self> {
        let replicas = app.logical().siblings(to).len();
        Some(match app.operator(to).filter(|_| replicas > 1)?.partition {
            Partition::Random => return None,
            // Senders start at different replicas, so that they do not move in step.
            Partition::RoundRobin | Partition::Nearest => {
                Self::InTurn { among: (0..replicas).collect(), next: from.index() }
            }
            Partition::Key => {
                let groups = app.logical().key_groups(to);
                Self::ByKey { keys: keys?.clone(), sender: from.index(), groups }
            }
        })
    }

    /// The position among the replicas.
    #[inline]
    pub fn pick(&mut self, message: Message) -> usize {
        match self {
            Self::InTurn { among, next } => {
                let turn = *next % among.len();
                *next = turn + 1;
                among[turn]
            }
            Self::ByKey { keys, sender, groups } => {
                groups.replica_of_key(keys.of(*sender, message))
            }
        }
    }
}
