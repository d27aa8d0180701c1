//! A list that keeps only its first items, and counts the rest.

use serde::Serialize;

#[derive(Serialize)]
pub struct Listing<T> {
    pub listed: Vec<T>,
    pub left_out: u64,
}

impl<T> Listing<T> {
    pub fn total(&self) -> u64 {
        self.listed.len() as u64 + self.left_out
    }
}

/// Keeps the `MOST` items of the lowest rank. Of two with one rank, the earlier comes first.
pub struct Lowest<T, const MOST: usize> {
    kept: Vec<(f64, T)>,
    offered: u64,
}

impl<T, const MOST: usize> Default for Lowest<T, MOST> {
    fn default() -> Self {
        Self { kept: Vec::new(), offered: 0 }
    }
}

impl<T, const MOST: usize> Lowest<T, MOST> {
    /// `item` is called only if it is kept.
    pub fn offer(&mut self, rank: f64, item: impl FnOnce() -> T) {
        self.offered += 1;
        let place = self.kept.partition_point(|(other, _)| *other <= rank);
        if place < MOST {
            self.kept.truncate(MOST - 1);
            self.kept.insert(place, (rank, item()));
        }
    }

    pub fn finish(self) -> Listing<T> {
        let left_out = self.offered - self.kept.len() as u64;
        Listing { listed: self.kept.into_iter().map(|(_, item)| item).collect(), left_out }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_lowest_are_kept_in_order_and_the_rest_counted() {
        let mut lowest = super::Lowest::<char, 3>::default();
        for (rank, item) in [(5.0, 'a'), (2.0, 'b'), (9.0, 'c'), (2.0, 'd'), (5.0, 'e')] {
            lowest.offer(rank, || item);
        }
        let listing = lowest.finish();
        assert_eq!((listing.listed, listing.left_out), (vec!['b', 'd', 'a'], 2));
    }
}
