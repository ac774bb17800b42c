//! A snapshot on its way to the store. Only a few chunks are under way at a time, as under TCP, so
//! that messages on the same links do not wait for all of it.

use crate::model::Chunks;

#[derive(Clone, Copy, Debug, Default)]
pub enum UploadRoute {
    /// The store is down or out of reach.
    #[default]
    Cut,
    /// It is on the same node.
    Local,
    /// By this channel and leg, with so many chunks under way.
    Remote { channel: usize, leg: usize, window: u32 },
}

#[derive(Debug, Default)]
pub struct Upload {
    route: UploadRoute,
    /// `None` for a vertex without state.
    chunks: Option<Chunks>,
    unsent: u32,
    under_way: u32,
    is_running: bool,
    /// The bytes that have left in the measured span.
    pub sent: f64,
}

impl Upload {
    /// What was under way on the old route is sent again.
    pub fn reroute(&mut self, route: UploadRoute, chunks: Option<Chunks>) {
        self.unsent += if self.is_running { self.under_way } else { 0 };
        (self.route, self.chunks, self.under_way) = (route, chunks, 0);
    }

    pub fn begin(&mut self) {
        (self.unsent, self.is_running) = (self.chunks.map_or(0, |chunks| chunks.count), true);
    }

    pub fn cancel(&mut self) {
        (self.unsent, self.is_running) = (0, false);
    }

    pub fn acknowledge(&mut self) {
        self.under_way = self.under_way.saturating_sub(1);
    }

    /// The channel and the leg of the next chunk, if one may leave.
    pub fn next_chunk(&mut self, is_measured: bool) -> Option<(usize, usize)> {
        let size = self.chunks.filter(|_| is_measured).map_or(0.0, |chunks| chunks.size.0);
        match self.route {
            UploadRoute::Remote { channel, leg, window }
                if self.unsent > 0 && self.under_way < window =>
            {
                (self.unsent, self.under_way) = (self.unsent - 1, self.under_way + 1);
                self.sent += size;
                return Some((channel, leg));
            }
            UploadRoute::Local => self.sent += size * f64::from(std::mem::take(&mut self.unsent)),
            _ => {}
        }
        None
    }

    /// Says so once for each snapshot.
    pub fn has_just_ended(&mut self) -> bool {
        self.unsent + self.under_way == 0 && std::mem::take(&mut self.is_running)
    }
}
