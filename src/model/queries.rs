//! Questions about a whole model, which decide what it needs on the GPU.

use super::{Claim, Expr, Flow, KindId, MessageId, Model, Op, Placement, Round, Slot, Stmt, Ty, WorldScript};

#[doc(hidden)]
impl Model {
    /// The kinds whose agents have records.
    pub fn pooled_kinds(&self) -> impl Iterator<Item = KindId> + '_ {
        (0..self.kinds.len()).filter(|kind| !self.kinds[*kind].is_tile)
    }

    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.flows().flat_map(Flow::claims)
    }

    pub fn world_scripts(&self) -> impl Iterator<Item = &WorldScript> {
        self.rules
            .iter()
            .chain(self.schedule.iter().map(|entry| &entry.script))
            .chain(self.arrivals.iter().map(|arrivals| &arrivals.script))
    }

    pub fn flows(&self) -> impl Iterator<Item = &Flow> {
        self.kinds.iter().map(|kind| &kind.flow).chain(self.world_scripts().map(|script| &script.flow))
    }

    /// Whether any script sends this message to one agent.
    pub fn is_sent(&self, message: MessageId) -> bool {
        self.flows().any(|flow| flow.any_op(&|op| matches!(op, Op::Send { message: sent, .. } if *sent == message)))
    }

    /// Whether any agent keeps a reference, so that there must be a way to tell if its subject still lives.
    pub fn has_references(&self) -> bool {
        let is_reference = |ty: &Ty| matches!(ty, Ty::Agent(_));
        self.flows().any(|flow| flow.any_op(&|op| *op == Op::TheHost))
            || self
                .kinds
                .iter()
                .any(|kind| kind.vars.iter().map(|var| &var.ty).chain(&kind.flow.locals).any(is_reference))
    }

    pub fn is_spawned(&self, kind: KindId) -> bool {
        self.edits.kinds.contains(&kind) || self.claims().any(|claim| claim.child() == Some(kind))
    }

    /// Whether offers rely on this kind's agents staying as they were placed.
    pub fn is_fixture(&self, kind: KindId) -> bool {
        self.offers.iter().any(|offer| offer.kind == kind || offer.line_on == Some(kind))
    }

    /// Whether any agent makes a `broadcast`, which walls stop.
    pub fn has_local_broadcasts(&self) -> bool {
        self.kinds.iter().any(|kind| kind.flow.any(|stmt| matches!(stmt, Stmt::Broadcast(_))))
    }

    /// At least the number of walled-off parts that broadcasts tell apart.
    pub fn room_count(&self) -> u64 {
        let on_map = || self.regions.as_ref().map_or(0, |regions| regions.most(&self.terrain, &self.grid));
        if self.edits.walls { self.edits.rooms } else { on_map() }
    }

    pub fn is_removed(&self, kind: KindId) -> bool {
        self.claims().any(|claim| self.victim(claim) == Some(kind))
    }

    pub fn victim(&self, claim: &Claim) -> Option<KindId> {
        match claim {
            Claim::Remove { selector, .. } => Some(self.selectors[*selector].kind),
            _ => None,
        }
    }

    /// Whether agents of this kind can appear or vanish after tick 0.
    pub fn has_turnover(&self, kind: KindId) -> bool {
        self.is_spawned(kind) || self.is_removed(kind) || self.kinds[kind].flow.dies()
    }

    /// Whether anything about this kind's agents can change after tick 0.
    pub fn changes(&self, kind: KindId) -> bool {
        self.kinds[kind].acts() || self.has_turnover(kind) || self.kinds[kind].is_host
    }

    /// Whether `round` changes state of `kind` that a selector's condition could read.
    pub fn is_watched(&self, kind: KindId, round: &Round) -> bool {
        let conditions =
            || self.selectors.iter().filter(|selector| selector.kind == kind).flat_map(|selector| &selector.condition);
        self.kinds[kind].flow.any_in(round, |stmt| match stmt {
            Stmt::Set(slot @ Slot::Var(_), _) => {
                conditions().any(|condition| condition.any(&|op| *op == Op::Read(*slot)))
            }
            Stmt::Set(..) | Stmt::Turn(_) => conditions().next().is_some(),
            _ => false,
        })
    }

    /// Whether any operation in `expr`, or in the conditions of its selectors, passes `test`.
    pub fn mentions(&self, expr: &Expr, test: &dyn Fn(&Op) -> bool) -> bool {
        expr.any(&|op| match op {
            _ if test(op) => true,
            Op::CountNear(selector, _) | Op::Face { selector, .. } | Op::Send { selector: Some(selector), .. } => {
                self.selectors[*selector].condition.as_ref().is_some_and(|condition| self.mentions(condition, test))
            }
            _ => false,
        })
    }

    /// Agents on the map and in `positions`.
    pub fn listed_count(&self, kind: KindId) -> u64 {
        self.kinds[kind].positions().len() as u64 + self.terrain.count(&self.grid, |symbol| symbol.kind == Some(kind))
    }

    /// Agents at tick 0. An upper bound where a density has a `where`.
    pub fn starting_count(&self, kind: KindId) -> u64 {
        let random = match &self.kinds[kind].placement {
            Some(Placement::Random { amount, .. }) => amount.of(self.floor_cells()),
            _ => 0,
        };
        self.listed_count(kind) + random
    }

    /// The cells of the agents on the map, in reading order, and then of those in `positions`.
    pub fn listed(&self, kind: KindId) -> impl Iterator<Item = [u32; 2]> + '_ {
        self.terrain.places(&self.grid, kind).chain(self.kinds[kind].positions().iter().copied())
    }

    pub fn region_count(&self) -> u64 {
        self.regions.as_ref().map_or(1, |regions| regions.most(&self.terrain, &self.grid).max(1))
    }

    /// The most agents of `kind` that one region can start with.
    pub fn most_in_a_region(&self, kind: KindId) -> u32 {
        let mut most = self.starting_count(kind);
        // A world too large to look through is refused later, for its memory.
        if let Some(regions) = self.regions.as_ref().filter(|_| self.grid.cells() <= 1 << 30) {
            let (region, mut counts) =
                (regions.spread(&self.terrain, &self.grid), vec![0; self.region_count() as usize]);
            self.listed(kind).for_each(|[x, y]| counts[region(x, y) as usize] += 1);
            most = most - self.listed_count(kind) + counts.into_iter().max().unwrap_or(0);
        }
        most.min(u32::MAX.into()) as u32
    }

    /// `KIND.OFFER`.
    pub fn offer_name(&self, offer: usize) -> String {
        let offer = &self.offers[offer];
        [self.kinds[offer.kind].name.as_str(), &offer.name].join(".").trim_end_matches('.').into()
    }

    pub fn floor_cells(&self) -> u64 {
        self.grid.cells() - self.terrain.count(&self.grid, |symbol| symbol.wall)
    }

    /// Field cells times sweeps, in one tick.
    pub fn cell_updates(&self) -> u64 {
        self.fields
            .iter()
            .filter(|field| !field.is_hidden)
            .map(|field| u64::from(field.sweeps()) * self.grid.cells())
            .sum()
    }
}
