//! What makes one route shorter than another.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Routing {
    /// Then the fewest hops.
    #[default]
    LeastLatency,
    /// Then the least latency. A working link is the route between its ends, so the way through a
    /// third node may take less time than the route does.
    FewestHops,
}

impl Routing {
    pub const ALL: [Self; 2] = [Self::LeastLatency, Self::FewestHops];

    pub const fn name(self) -> &'static str {
        match self {
            Self::LeastLatency => "least-latency",
            Self::FewestHops => "fewest-hops",
        }
    }

    /// A latency and a number of hops, in the order in which they count.
    #[inline]
    pub fn rank(self, latency: u64, hops: u64) -> (u64, u64) {
        match self {
            Self::LeastLatency => (latency, hops),
            Self::FewestHops => (hops, latency),
        }
    }
}
