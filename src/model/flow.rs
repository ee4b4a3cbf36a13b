//! A kind's scripts as a state machine: blocks that end where an agent must wait for a round to settle.

use super::{Claim, Expr, Gate, Op, Stmt, Ty};
use crate::diagnostic::Span;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default)]
pub struct Flow {
    /// Every exit leads to a later block, so one sweep in order runs an agent up to its next claim.
    pub blocks: Vec<Block>,
    pub locals: Vec<Ty>,
    /// The locals that are kept from tick to tick. They start at 0, even in a child that copies its parent.
    pub lasting: Vec<usize>,
    /// What can run in each round of a tick.
    pub rounds: Vec<Round>,
    /// The rounds in which those who have just reached an offer start its script, and the block for each errand.
    pub late_rounds: Vec<Round>,
    pub services: BTreeMap<usize, usize>,
    /// The lasting local that says when a wait ends. An errand wakes its script by clearing it.
    pub alarm: Option<usize>,
    /// No handler, rule or higher need can run while an agent waits.
    pub sleeps_soundly: bool,
    /// The `init` script.
    pub birth: Option<Round>,
    /// For showing what an agent is doing: its needs, each wait by number, and the lasting local that holds that number.
    pub needs: Vec<NeedTitle>,
    pub pauses: BTreeMap<i32, Pause>,
    pub paused_at: Option<usize>,
    /// For naming kernels: each handler, rule and need, and the blocks that hold its script.
    pub titles: Vec<(String, std::ops::Range<usize>)>,
}

#[derive(Clone, Debug)]
pub struct NeedTitle {
    pub name: String,
    /// Where its script starts.
    pub span: Span,
    /// The note that tells of its being chosen.
    pub note: usize,
    pub waits: std::ops::RangeInclusive<i32>,
}

/// A lasting call.
#[derive(Clone, Copy, Debug)]
pub struct Pause {
    pub span: Span,
    pub errand: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub stmts: Vec<Stmt>,
    pub exit: Exit,
    /// The depth of the loop whose second copy this block is in, or 0. Copies draw different random numbers.
    pub copy: u32,
    /// Inside a timed rule, when it can run.
    pub gate: Gate,
}

#[derive(Clone, Debug, Default)]
pub enum Exit {
    #[default]
    End,
    Goto(usize),
    Branch(Expr, usize, usize),
    /// The script goes on in the next block, one round later.
    Claim(Claim, Span),
}

#[derive(Clone, Debug, Default)]
pub struct Round {
    /// The blocks at which an agent can start the round.
    pub entries: BTreeSet<usize>,
    /// The blocks that it can reach from there.
    pub blocks: BTreeSet<usize>,
}

impl Flow {
    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        (0..self.blocks.len()).filter_map(|block| self.claim_at(block))
    }

    pub fn claim_at(&self, block: usize) -> Option<&Claim> {
        match &self.blocks[block].exit {
            Exit::Claim(claim, _) => Some(claim),
            _ => None,
        }
    }

    /// The claims that can end `round`, each with its block.
    pub fn claims_in<'a>(&'a self, round: &'a Round) -> impl Iterator<Item = (usize, &'a Claim)> {
        round.blocks.iter().filter_map(|block| Some((*block, self.claim_at(*block)?)))
    }

    pub fn any_in(&self, round: &Round, test: impl Fn(&Stmt) -> bool) -> bool {
        round.blocks.iter().flat_map(|block| &self.blocks[*block].stmts).any(|stmt| stmt.any(&test))
    }

    pub fn visit<'a>(&'a self, round: &Round, visit: &mut impl FnMut(&'a Stmt)) {
        round.blocks.iter().flat_map(|block| &self.blocks[*block].stmts).for_each(|stmt| stmt.visit(visit));
    }

    /// Every expression that `round` can evaluate.
    pub fn exprs(&self, round: &Round) -> Vec<&Expr> {
        let mut exprs = Vec::new();
        self.visit(round, &mut |stmt| exprs.extend(stmt.exprs()));
        for block in &round.blocks {
            match &self.blocks[*block].exit {
                Exit::Branch(condition, ..) => exprs.push(condition),
                Exit::Claim(claim, _) => exprs.extend(claim.exprs()),
                Exit::End | Exit::Goto(_) => {}
            }
        }
        exprs
    }

    pub fn any(&self, test: impl Fn(&Stmt) -> bool) -> bool {
        self.blocks.iter().flat_map(|block| &block.stmts).any(|stmt| stmt.any(&test))
    }

    pub fn any_op(&self, test: &impl Fn(&Op) -> bool) -> bool {
        self.exprs(&self.everything()).iter().any(|expr| expr.any(test))
    }

    /// The most lines that one tick can add to a trace. No block runs twice.
    pub fn most_notes(&self) -> u32 {
        fn sends(expr: &Expr) -> u32 {
            u32::from(matches!(expr.op, Op::Send { .. })) + expr.args.iter().map(sends).sum::<u32>()
        }
        let mut notes = self.exprs(&self.everything()).into_iter().map(sends).sum();
        self.visit(&self.everything(), &mut |stmt| {
            notes += u32::from(matches!(stmt, Stmt::Note(_) | Stmt::Say { .. }))
        });
        notes
    }

    fn everything(&self) -> Round {
        Round { entries: BTreeSet::new(), blocks: (0..self.blocks.len()).collect() }
    }

    pub fn dies(&self) -> bool {
        self.any(|stmt| matches!(stmt, Stmt::Die))
    }

    /// The round that starts at `entries`.
    pub fn round_from(&self, entries: BTreeSet<usize>) -> Round {
        let mut blocks = entries.clone();
        for (index, block) in self.blocks.iter().enumerate() {
            match block.exit {
                _ if !blocks.contains(&index) => {}
                Exit::Goto(next) => blocks.extend([next]),
                Exit::Branch(_, then, otherwise) => blocks.extend([then, otherwise]),
                Exit::End | Exit::Claim(..) => {}
            }
        }
        Round { entries, blocks }
    }

    /// Whether `round` reads nothing but the agent's own state and changes nothing else.
    pub fn is_private(&self, round: &Round) -> bool {
        fn is_shared(expr: &Expr) -> bool {
            use Op::*;
            let looks_out = matches!(
                expr.op,
                WorldVar(_)
                    | HeadCount(_)
                    | Host(..)
                    | Waiting(_)
                    | Using(_)
                    | Field(_)
                    | LogScent(..)
                    | CountNear(..)
                    | Blocked
                    | SumAround
                    | Face { .. }
                    | Send { .. }
            );
            // Reading a reference asks whether its subject lives.
            looks_out || matches!(expr.ty, Ty::Agent(_)) || expr.args.iter().any(is_shared)
        }
        let is_public = |stmt: &Stmt| {
            matches!(
                stmt,
                Stmt::Deposit(..)
                    | Stmt::AddToWorld(..)
                    | Stmt::SetHost(..)
                    | Stmt::AddToHost(..)
                    | Stmt::SetOut { .. }
                    | Stmt::Leave
                    | Stmt::Say { .. }
                    | Stmt::Broadcast(_)
                    | Stmt::Die
            )
        };
        self.claims_in(round).next().is_none()
            && !self.any_in(round, is_public)
            && !self.exprs(round).into_iter().any(is_shared)
    }
}
