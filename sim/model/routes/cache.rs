//! Keeps route trees within a fixed amount of memory. Which ones it has changes no route.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use lru::LruCache;

use super::mesh::{Mesh, RouteTree};
use crate::model::{Hop, LinkId};

/// The first trees stay for good, in half of the memory, and threads read them without a lock.
/// The others take turns in the rest.
#[derive(Debug)]
pub struct TreeCache {
    half: usize,
    /// By root.
    lasting: Vec<OnceLock<Box<RouteTree>>>,
    lasting_bytes: AtomicUsize,
    /// By root, with whether it has been used since the last mending.
    recent: Mutex<LruCache<u32, (Arc<RouteTree>, bool)>>,
    /// For each node, how often it was an end of a route that no tree had.
    misses: Vec<AtomicU32>,
    /// Once the mesh has changed, trees are fit to be mended, and none stays for good.
    changing: bool,
}

impl TreeCache {
    pub fn new(nodes: usize, bytes: usize) -> Self {
        Self {
            half: bytes / 2,
            lasting: (0..nodes).map(|_| OnceLock::new()).collect(),
            lasting_bytes: AtomicUsize::new(0),
            recent: Mutex::new(LruCache::unbounded()),
            misses: (0..nodes).map(|_| AtomicU32::new(0)).collect(),
            changing: false,
        }
    }

    /// Appends the route between two nodes of the mesh, and says whether there is one.
    #[inline]
    pub fn cross(&self, mesh: &Mesh, from: u32, to: u32, hops: &mut Vec<Hop>) -> bool {
        let lasting = |root: u32| self.lasting[root as usize].get();
        match lasting(to).or_else(|| lasting(from)) {
            Some(tree) => tree.route(from, to, hops),
            None => self.cross_by_other_tree(mesh, from, to, hops),
        }
    }

    fn cross_by_other_tree(&self, mesh: &Mesh, from: u32, to: u32, hops: &mut Vec<Hop>) -> bool {
        if let Some(tree) = self.use_recent(to).or_else(|| self.use_recent(from)) {
            return tree.route(from, to, hops);
        }
        // A placer holds one end and tries many others. The one that it holds keeps missing.
        let [near, far] = [from, to].map(|end| self.misses[end as usize].fetch_add(1, Relaxed));
        let root = if far > near { to } else { from };
        let tree = mesh.grow(root, self.changing);
        let found = tree.route(from, to, hops);
        self.keep(root, tree);
        found
    }

    fn recent(&self) -> MutexGuard<'_, LruCache<u32, (Arc<RouteTree>, bool)>> {
        self.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn use_recent(&self, root: u32) -> Option<Arc<RouteTree>> {
        self.recent().get_mut(&root).map(|(tree, used)| {
            *used = true;
            Arc::clone(tree)
        })
    }

    fn keep(&self, root: u32, tree: RouteTree) {
        let (bytes, mut recent) = (tree.bytes(), self.recent());
        if !self.changing && self.lasting_bytes.load(Relaxed) + bytes <= self.half {
            if self.lasting[root as usize].set(Box::new(tree)).is_ok() {
                self.lasting_bytes.fetch_add(bytes, Relaxed);
            }
            return;
        }
        recent.put(root, (Arc::new(tree), true));
        let room = if self.changing { 2 * self.half } else { self.half };
        while recent.len() > (room / bytes).max(1) {
            recent.pop_lru();
        }
    }

    /// Follows a change to these links. A tree that nothing has asked for since the last change is
    /// dropped, so that one search by a planner does not make every later failure dear.
    pub fn mend(&mut self, mesh: &Mesh, touched: &[LinkId]) {
        if !self.changing {
            *self = Self { changing: true, ..self.clone() };
        }
        let mut recent = self.recent();
        let mut idle = Vec::new();
        for (&root, (tree, used)) in recent.iter_mut() {
            match Arc::get_mut(tree).filter(|_| std::mem::take(used)) {
                Some(tree) => mesh.mend(tree, touched),
                None => idle.push(root),
            }
        }
        idle.iter().for_each(|root| drop(recent.pop(root)));
    }

    #[cfg(test)]
    pub fn bytes(&self) -> usize {
        let lasting: usize = self.lasting.iter().filter_map(OnceLock::get).map(|t| t.bytes()).sum();
        lasting + self.recent().iter().map(|(_, (tree, _))| tree.bytes()).sum::<usize>()
    }
}

impl Clone for TreeCache {
    /// The copy is empty: a topology is copied to be changed, which few of its trees would outlast.
    fn clone(&self) -> Self {
        Self::new(self.lasting.len(), 2 * self.half)
    }
}
