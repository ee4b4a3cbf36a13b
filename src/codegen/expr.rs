//! Expressions to WGSL. Each operation becomes a `let`, so that only the branches taken can fault.

use super::agent::{from_word, wgsl_type};
use super::builder::{Builder, counter, emit};
use super::control::{Counter, Figure};
use super::store::{Array, Column, Dial, Plane, snake};
use crate::model::{
    ClockPart, Distribution, Expr, FieldId, KindId, Math, Number, OffsetPart, Op, Operator, Physics, Slot, Ty,
};

pub const OVERFLOW: &str = "this overflows a 32-bit integer";
const BY_ZERO: &str = "division by zero";

/// Where an expression is evaluated. The strings are WGSL.
#[derive(Clone)]
pub struct View {
    pub about: About,
    /// The cell that `x` and `y` give.
    pub position: String,
    /// The cell at which fields are read and from which `count_near` looks.
    pub cell: String,
    /// The candidate's offset, and its bearing.
    pub offset: Option<(String, String)>,
    pub salt: String,
    /// How far `cell` can be from `here`.
    pub reach: u32,
    /// How often this is evaluated for one agent.
    pub times: u64,
}

#[derive(Clone)]
pub enum About {
    World,
    Cell,
    Tile(KindId),
    Me,
    /// The agent in this slot, as the last round left it.
    Other(KindId, String),
    /// A solid in the viewed cell, with the WGSL for the words of those of its variables that are read.
    Solid(Vec<(usize, String)>),
}

impl View {
    pub fn new(about: About) -> Self {
        Self {
            about,
            position: "here".into(),
            cell: "here".into(),
            offset: None,
            salt: "0u".into(),
            reach: 0,
            times: 1,
        }
    }

    pub fn me() -> Self {
        Self::new(About::Me)
    }

    pub fn world() -> Self {
        Self::new(About::World)
    }

    pub fn cell() -> Self {
        Self::new(About::Cell)
    }
}

pub fn literal(number: Number, ty: Ty) -> String {
    match (number, ty) {
        (Number::Int(value), Ty::Bool) => (value != 0).to_string(),
        (_, Ty::Float) => format!("real({:e}f)", number.value() as f32),
        _ => format!("i32({})", number.value()),
    }
}

impl Builder<'_, '_> {
    pub fn expr(&mut self, expr: &Expr, view: &View) -> String {
        let value = match &expr.op {
            Op::Constant(number) => return literal(*number, expr.ty),
            Op::Widen if let Op::Constant(number) = expr.args[0].op => return literal(number, expr.ty),
            Op::Widen if let (Op::Aggregate(index), Ty::Float) = (&expr.args[0].op, expr.ty) => {
                self.aggregate(*index, expr)
            }
            Op::Widen if let (Op::Metric(index), Ty::Float) = (&expr.args[0].op, expr.ty) => self.metric(*index, expr),
            Op::Param(param) => from_word(&self.dial(Dial::Setting(*param)), expr.ty),
            Op::WorldVar(var) => self.world_var(*var),
            Op::Read(slot) => self.read(*slot, expr, view),
            Op::Myself => "i32(serial()) + 1".into(),
            Op::HeadCount(kind) => format!("i32(get_control({}))", counter(*kind, Counter::Alive)),
            Op::Due(period) => format!("((now.due[{}] >> {}u) & 1u) != 0u", period / 32, period % 32),
            Op::Take(var) => self.take(*var, &expr.args[0], view),
            Op::Send { selector, message, site, note } => self.send(expr, *selector, *message, *site, *note),
            Op::My(slot) => self.read(*slot, expr, &View::me()),
            Op::Local(local) => self.private(Column::Local(*local)),
            Op::Field(field) => self.field(*field, &view.cell),
            Op::LogScent(field, base) => {
                format!("scent_log2(get_{}({})) * {}", self.plane(Plane::Field(*field)), view.cell, from_log2(*base))
            }
            Op::Clock(ClockPart::Tick) => "i32(now.tick)".into(),
            Op::Clock(ClockPart::Newcomers) => "i32(now.counter)".into(),
            Op::TheHost => self.host_reference(if let Ty::Agent(Some(kind)) = expr.ty { kind } else { 0 }),
            Op::Host(kind, var) => self.host_var(*kind, *var),
            Op::Waited => "float_of(get_own_waited(slot))".into(),
            Op::Arrived => "get_own_phase(slot) == ARRIVED".into(),
            Op::Waiting(offer) => self.line_count(*offer, Figure::Waiting, view),
            Op::Using(offer) => self.line_count(*offer, Figure::Serving, view),
            Op::SeriesCount(series) | Op::SeriesMean(series) | Op::Percentile(series) => {
                self.series_figure(*series, expr, view)
            }
            Op::Clock(part) => format!("now.{}", snake(part)),
            Op::Offset(part) => offset(*part, view),
            Op::If => return self.choice(&expr.args[0], &expr.args[1], &expr.args[2], view),
            Op::Binary(Operator::And) => {
                return self.choice(&expr.args[0], &expr.args[1], &Expr::int(0, Ty::Bool, expr.span), view);
            }
            Op::Binary(Operator::Or) => {
                return self.choice(&expr.args[0], &Expr::int(1, Ty::Bool, expr.span), &expr.args[1], view);
            }
            Op::CountNear(selector, area) => self.count_near(*selector, *area, view, expr.span),
            Op::Blocked => {
                let direction = self.direction(0, view);
                self.reach = self.reach.max(view.reach + 1);
                format!("!can_step({}, offset_of({direction}))", view.cell)
            }
            Op::SumAround => self.sum_around(expr, view),
            Op::Face { selector, radius, site } => self.face(*selector, *radius, *site, expr.span),
            Op::Outcome => "ok".into(),
            Op::Aggregate(index) => self.aggregate(*index, expr),
            Op::Metric(index) => self.metric(*index, expr),
            Op::Claim(_) | Op::Errand(_) => unreachable!("lowering moves every claim to the end of a block"),
            Op::WaitEnd | Op::Widen | Op::Negate | Op::Not | Op::Binary(_) | Op::Math(_) | Op::Random(..) => {
                let args: Vec<String> = expr.args.iter().map(|arg| self.expr(arg, view)).collect();
                self.operation(expr, &args, view)
            }
        };
        let is_stored = matches!(expr.op, Op::Read(_) | Op::My(_) | Op::Local(_) | Op::Host(..));
        let value = if is_stored { self.unless_dead(value, expr.ty) } else { value };
        self.bind(value)
    }

    /// A value that is about to be kept, and so must not be the result of a float overflow.
    pub fn kept_value(&mut self, expr: &Expr, view: &View) -> String {
        let value = self.expr(expr, view);
        let can_be_infinite = |op: &Op| match op {
            Op::Field(field) => matches!(self.model.fields[*field].physics, Physics::Distance),
            _ => matches!(op, Op::LogScent(..) | Op::Math(Math::Log | Math::Log2 | Math::Log10)),
        };
        let is_copy = expr.args.is_empty() || expr.op == Op::Widen;
        if expr.ty == Ty::Float && !is_copy {
            let test = if expr.any(&can_be_infinite) { "is_number" } else { "is_finite" };
            self.expect(&format!("{test}({value})"), expr.span, "this overflows a 32-bit float, or is not a number");
        }
        value
    }

    pub fn world_var(&mut self, var: usize) -> String {
        from_word(&format!("get_control({}u)", self.compiler.control.world_value(var)), self.model.world_vars[var].ty)
    }

    /// A field's value as an f32.
    pub fn field(&mut self, field: FieldId, cell: &str) -> String {
        let decode = match self.model.fields[field].physics {
            Physics::Scent { .. } => "scent_value",
            Physics::Distance | Physics::Routes { .. } | Physics::Lure { .. } => "distance_value",
            Physics::Diffusion { .. } | Physics::Layer { .. } => "float_of",
        };
        format!("{decode}(get_{}({cell}))", self.plane(Plane::Field(field)))
    }

    /// A column of the agent that `view` is about, if that is another agent.
    pub fn others(&mut self, column: Column, view: &View) -> Option<String> {
        if let About::Solid(words) = &view.about {
            return words.iter().find(|(var, _)| Column::Var(*var) == column).map(|(_, word)| word.clone());
        }
        let About::Other(kind, slot) = &view.about else { return None };
        Some(format!("get_{}({slot})", self.column(Array::Listed(*kind), column)))
    }

    pub fn heading(&mut self, view: &View) -> String {
        self.others(Column::State, view).map_or("heading".into(), |state| format!("({state} & 0xffffu)"))
    }

    fn read(&mut self, slot: Slot, expr: &Expr, view: &View) -> String {
        match slot {
            Slot::X => format!("{}.x", view.position),
            Slot::Y => format!("{}.y", view.position),
            Slot::Heading => format!("in_degrees(i32({}))", self.heading(view)),
            Slot::Id => format!("i32({} & 0x7fffffffu)", self.others(Column::Id, view).unwrap_or("id.x".into())),
            Slot::Var(var) => match self.others(Column::Var(var), view) {
                Some(word) => from_word(&word, expr.ty),
                None => self.private(Column::Var(var)),
            },
        }
    }

    fn choice(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr, view: &View) -> String {
        let condition = self.expr(condition, view);
        let result = self.variable("choice", format!("{}()", wgsl_type(then.ty)));
        for (opening, branch) in [(format!("if {condition} {{"), then), ("} else {".into(), otherwise)] {
            self.line(&opening);
            let value = self.expr(branch, view);
            emit!(self, "{result} = {value};");
        }
        self.line("}");
        result
    }

    fn operation(&mut self, expr: &Expr, args: &[String], view: &View) -> String {
        match expr.op {
            Op::Widen if expr.ty == Ty::Float => format!("real(f32({}))", args[0]),
            Op::Widen if let Ty::Agent(Some(kind)) = expr.ty => {
                let is_right = format!("{} == 0 || {} == {}u", args[0], self.kind_of(&args[0]), kind + 1);
                self.expect(&is_right, expr.span, &format!("this is not a `{}`", self.model.kinds[kind].name));
                args[0].clone()
            }
            Op::Widen => format!("i32({})", args[0]),
            Op::WaitEnd => {
                self.expect(&format!("is_number({})", args[0]), expr.span, "this duration is not a number");
                format!("wait_end({}, {})", args[0], literal(Number::Float(self.model.clock.dt), Ty::Float))
            }
            Op::Not => format!("!{}", args[0]),
            Op::Negate if expr.ty == Ty::Int => {
                format!("int_subtract(0, {}, {})", args[0], self.fault(expr.span, OVERFLOW))
            }
            Op::Negate => format!("-{}", args[0]),
            Op::Binary(operator) => self.binary(operator, &args[0], &args[1], expr),
            Op::Math(function) => self.math(function, args, expr),
            Op::Random(distribution, site) => {
                match distribution {
                    Distribution::Randint => {
                        self.expect(
                            &format!("{} <= {}", args[0], args[1]),
                            expr.span,
                            "`randint` has its ends the wrong way round",
                        );
                    }
                    Distribution::Normal | Distribution::Lognormal | Distribution::Exponential => {
                        let last = &args[args.len() - 1];
                        self.expect(&format!("{last} >= 0.0"), expr.span, "a distribution's spread cannot be negative");
                    }
                    Distribution::Chance | Distribution::Uniform | Distribution::Gumbel => {}
                }
                format!(
                    "random_{}(draw({}, {}), {})",
                    snake(&distribution),
                    self.site(site),
                    view.salt,
                    args.join(", ")
                )
            }
            _ => unreachable!("`expr` handles the rest"),
        }
    }

    fn binary(&mut self, operator: Operator, a: &str, b: &str, expr: &Expr) -> String {
        let (is_int, span) = (expr.args[0].ty != Ty::Float, expr.span);
        if matches!(operator, Operator::Divide | Operator::FloorDivide | Operator::Remainder) {
            self.expect(&format!("{b} != 0"), span, BY_ZERO);
        }
        let mut checked = |function: &str| format!("{function}({a}, {b}, {})", self.fault(span, OVERFLOW));
        let symbol = match operator {
            Operator::Add if is_int => return checked("int_add"),
            Operator::Subtract if is_int => return checked("int_subtract"),
            Operator::Multiply if is_int => return checked("int_multiply"),
            Operator::FloorDivide if is_int => return checked("int_divide"),
            Operator::Power if is_int => return checked("int_power"),
            Operator::Remainder if is_int => return format!("int_remainder({a}, {b})"),
            Operator::Remainder => return format!("float_remainder({a}, {b})"),
            Operator::Divide => return format!("float_divide({a}, {b})"),
            Operator::FloorDivide => {
                return format!("to_int(floor(float_divide({a}, {b})), {})", self.fault(span, OVERFLOW));
            }
            Operator::Power => {
                return format!("float_power({a}, {b}, {})", self.fault(span, "this power has no value"));
            }
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Equal => "==",
            Operator::NotEqual => "!=",
            Operator::Less => "<",
            Operator::LessEqual => "<=",
            Operator::Greater => ">",
            Operator::GreaterEqual => ">=",
            Operator::And => "&&",
            Operator::Or => "||",
        };
        format!("({a} {symbol} {b})")
    }

    fn math(&mut self, function: Math, args: &[String], expr: &Expr) -> String {
        let (a, all, name) = (&args[0], args.join(", "), snake(&function));
        match function {
            Math::Sqrt | Math::Log | Math::Log2 | Math::Log10 => {
                self.expect(&format!("{a} >= 0.0"), expr.span, &format!("`{name}` of a negative number"));
            }
            Math::Asin | Math::Acos => {
                self.expect(&format!("abs({a}) <= 1.0"), expr.span, &format!("`{name}` of a number outside -1 to 1"));
            }
            _ => {}
        }
        let mut whole = |rounding: &str| format!("to_int({rounding}({a}), {})", self.fault(expr.span, OVERFLOW));
        match function {
            Math::Floor | Math::Ceil => whole(&name),
            Math::Round => whole("round_off"),
            Math::Truncate => whole("trunc"),
            Math::Abs if expr.ty == Ty::Int => format!("int_abs({a}, {})", self.fault(expr.span, OVERFLOW)),
            Math::Sign => format!("i32(sign({a}))"),
            Math::Log | Math::Log2 | Math::Log10 => format!("logarithm({a}) * {}", from_log2(function)),
            Math::Sin | Math::Cos | Math::Tan => format!("{name}(within_half_turn({a}))"),
            Math::Tanh => format!("tanh(clamp({a}, -15.0, 15.0))"),
            Math::Atan2 => format!("arctangent({all})"),
            Math::Hypot => format!("length(vec2({all}))"),
            _ => format!("{name}({all})"),
        }
    }
}

fn offset(part: OffsetPart, view: &View) -> String {
    let (offset, bearing) = view.offset.as_ref().expect("the checker allows this only for a candidate cell");
    match part {
        OffsetPart::Dx => format!("{offset}.x"),
        OffsetPart::Dy => format!("{offset}.y"),
        OffsetPart::Dist => format!("length_of({offset})"),
        OffsetPart::Angle => format!("angle_to({offset}, {bearing}, heading)"),
    }
}

fn from_log2(base: Math) -> f32 {
    match base {
        Math::Log => std::f32::consts::LN_2,
        Math::Log10 => std::f32::consts::LOG10_2,
        _ => 1.0,
    }
}
