//! Every call in the language: how it is written, and where it is allowed.

use super::names::{Effects, Scope, Subject};
use super::{Checked, fail};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Distribution, Math};
use crate::script::ast::Call;

#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Math(Math),
    /// Other ways to write operators and conversions.
    Shorthand,
    Random(Distribution),
    Aggregate,
    Sense,
    /// An instant call with no result.
    Action,
    Face,
    Send,
    Claim,
    Lasting,
    Errand,
    /// A count that the engine keeps.
    Tally,
}

/// How a call is written, the fewest and most plain arguments that it takes, and its group.
const FUNCTIONS: &[(&str, usize, usize, Group)] = &[
    ("abs(x)", 1, 1, Group::Math(Math::Abs)),
    ("sign(x)", 1, 1, Group::Math(Math::Sign)),
    ("min(a, b, ...)", 2, 32, Group::Math(Math::Min)),
    ("max(a, b, ...)", 2, 32, Group::Math(Math::Max)),
    ("floor(x)", 1, 1, Group::Math(Math::Floor)),
    ("ceil(x)", 1, 1, Group::Math(Math::Ceil)),
    ("round(x)", 1, 1, Group::Math(Math::Round)),
    ("int(x)", 1, 1, Group::Math(Math::Truncate)),
    ("sqrt(x)", 1, 1, Group::Math(Math::Sqrt)),
    ("exp(x)", 1, 1, Group::Math(Math::Exp)),
    ("log(x)", 1, 1, Group::Math(Math::Log)),
    ("ln(x)", 1, 1, Group::Math(Math::Log)),
    ("log2(x)", 1, 1, Group::Math(Math::Log2)),
    ("log10(x)", 1, 1, Group::Math(Math::Log10)),
    ("sin(radians)", 1, 1, Group::Math(Math::Sin)),
    ("cos(radians)", 1, 1, Group::Math(Math::Cos)),
    ("tan(radians)", 1, 1, Group::Math(Math::Tan)),
    ("asin(x)", 1, 1, Group::Math(Math::Asin)),
    ("acos(x)", 1, 1, Group::Math(Math::Acos)),
    ("atan(x)", 1, 1, Group::Math(Math::Atan)),
    ("atan2(y, x)", 2, 2, Group::Math(Math::Atan2)),
    ("tanh(x)", 1, 1, Group::Math(Math::Tanh)),
    ("hypot(a, b)", 2, 2, Group::Math(Math::Hypot)),
    ("radians(degrees)", 1, 1, Group::Math(Math::Radians)),
    ("degrees(radians)", 1, 1, Group::Math(Math::Degrees)),
    ("clamp(x, low, high)", 3, 3, Group::Shorthand),
    ("pow(x, power)", 2, 2, Group::Shorthand),
    ("div(a, b)", 2, 2, Group::Shorthand),
    ("float(x)", 1, 1, Group::Shorthand),
    ("chance(p)", 1, 1, Group::Random(Distribution::Chance)),
    ("uniform(a, b)", 2, 2, Group::Random(Distribution::Uniform)),
    ("randint(a, b)", 2, 2, Group::Random(Distribution::Randint)),
    ("normal(mean, deviation)", 2, 2, Group::Random(Distribution::Normal)),
    ("lognormal(mu, sigma)", 2, 2, Group::Random(Distribution::Lognormal)),
    ("exponential(mean)", 1, 1, Group::Random(Distribution::Exponential)),
    ("gumbel()", 0, 0, Group::Random(Distribution::Gumbel)),
    ("count(KIND or cells)", 1, 1, Group::Aggregate),
    ("sum(KIND or cells, value)", 2, 2, Group::Aggregate),
    ("mean(KIND or cells, value)` or `mean(SERIES)", 1, 2, Group::Aggregate),
    ("count_near(KIND, radius or PLACE)", 1, 2, Group::Sense),
    ("blocked()", 0, 0, Group::Sense),
    ("sum_around(value)", 1, 1, Group::Sense),
    ("turn(degrees)", 1, 1, Group::Action),
    ("deposit(FIELD, amount)", 2, 2, Group::Action),
    ("die()", 0, 0, Group::Action),
    ("pose(NAME)", 1, 1, Group::Action),
    ("say(\"text\")", 1, 1, Group::Action),
    ("broadcast(KIND, MESSAGE)", 2, 2, Group::Action),
    ("send(KIND, MESSAGE)", 2, 2, Group::Send),
    ("wait(duration)", 1, 1, Group::Lasting),
    ("goto(KIND)", 1, 1, Group::Errand),
    ("use(KIND.OFFER, patience = duration)", 1, 1, Group::Errand),
    ("record(SERIES, value)", 2, 2, Group::Action),
    ("waiting(KIND.OFFER)", 1, 1, Group::Tally),
    ("using(KIND.OFFER)", 1, 1, Group::Tally),
    ("arrived(KIND)", 1, 1, Group::Tally),
    ("outside(KIND)", 1, 1, Group::Tally),
    ("percentile(SERIES, p)", 2, 2, Group::Aggregate),
    ("face(KIND, radius)", 2, 2, Group::Face),
    ("move(SCORE, within = 1, where = COND)", 1, 1, Group::Claim),
    ("climb(FIELD)", 1, 1, Group::Claim),
    ("descend(FIELD)", 1, 1, Group::Claim),
    ("wander()", 0, 0, Group::Claim),
    ("forward()", 0, 0, Group::Claim),
    ("jump()", 0, 0, Group::Claim),
    ("remove(KIND, PLACE)", 2, 2, Group::Claim),
    ("spawn(KIND, PLACE, VAR = value, ...)", 1, 2, Group::Claim),
    ("split()", 0, 0, Group::Claim),
    ("consume(LAYER or world.NAME, amount)", 2, 2, Group::Claim),
];

/// The calls with effects that need no place of their own.
const FOR_THE_WORLD: [&str; 5] = ["say", "record", "broadcast", "spawn", "consume"];

fn name_of(usage: &str) -> &str {
    usage.split('(').next().unwrap_or(usage)
}

/// How the call named `name` is written.
pub fn usage_of(name: &str) -> Option<&'static str> {
    FUNCTIONS.iter().map(|(usage, ..)| *usage).find(|usage| name_of(usage) == name)
}

/// The group of `call`, once its arguments are counted and it is known to be allowed in `scope`.
pub fn look_up(call: &Call, span: Span, scope: &Scope) -> Checked<Group> {
    let name = call.function.text.as_str();
    let Some(&(usage, fewest, most, group)) = FUNCTIONS.iter().find(|(usage, ..)| name_of(usage) == name) else {
        let known = FUNCTIONS.iter().map(|(usage, ..)| name_of(usage));
        let error = Diagnostic::unknown(call.function.span, "call", name, known);
        let is_draw = name.starts_with("rand") && error.hint.is_none();
        return fail(if is_draw {
            error.hint("`randint(a, b)` is whole, and `uniform(a, b)` is a float")
        } else {
            error
        });
    };
    let misused = |span, message: String| fail(Diagnostic::new(span, message).hint(format!("write `{usage}`")));
    if !(fewest..=most).contains(&call.arguments.len()) {
        let amount = if call.arguments.len() < fewest { "few" } else { "many" };
        return misused(span, format!("`{name}` has too {amount} arguments"));
    }
    for (index, (option, _)) in call.named.iter().enumerate() {
        let chooses_cell = ["move", "climb", "descend", "wander"].contains(&name);
        if !(["spawn", "split"].contains(&name)
            || name == "use" && option.text == "patience"
            || chooses_cell && ["within", "where"].contains(&option.text.as_str()))
        {
            return misused(option.span, format!("`{name}` has no argument named `{}`", option.text));
        }
        if call.named[..index].iter().any(|(earlier, _)| earlier.text == option.text) {
            return misused(option.span, format!("`{}` is given twice", option.text));
        }
    }
    let needed = match group {
        Group::Action | Group::Face | Group::Send => Effects::Instant,
        Group::Lasting | Group::Errand => Effects::Lasting,
        Group::Claim => Effects::Contested,
        _ => Effects::None,
    };
    match scope.effects {
        Effects::Instant | Effects::Contested if needed == Effects::Lasting => {
            let error = Diagnostic::new(span, format!("`{name}` lasts beyond this tick, so only a need can call it"));
            fail(error.hint("set a variable here, and let a need test it"))
        }
        _ if scope.subject == Subject::World && needed > Effects::None && !FOR_THE_WORLD.contains(&name) => {
            let error = Diagnostic::new(span, format!("`{name}` is for agents, and this is a world script"));
            fail(error.hint("`broadcast` a message, and let a kind's handler do it"))
        }
        allowed if allowed >= needed => Ok(group),
        Effects::Instant => fail(Diagnostic::new(span, format!("`{name}` is contested, so `init` cannot call it"))),
        _ => {
            let error = Diagnostic::new(span, format!("`{name}` changes things, and this expression may only read"));
            fail(error.hint("call it in a script, and keep its result with `let`"))
        }
    }
}
