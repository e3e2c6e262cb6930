//! Gathers each chain of markers that builds an op into one typed call, of a function `ox.op.N`.

use super::{NOT_CONSTANT, Unit, error_at, number, replace, text};
use crate::Result;
use crate::llvm::*;

pub const OP_PREFIX: &str = "ox.op.";
const TENSOR_SPACE: u8 = 6;

// LLVM's numbers for these instructions.
const TRUNCATE: u32 = 30;
const ZERO_EXTEND: u32 = 31;
const POINTER_TO_INTEGER: u32 = 39;
const INTEGER_TO_POINTER: u32 = 40;
const CAST_SPACE: u32 = 60;

pub enum Piece {
    Text(String),
    Number(i64),
}

#[derive(Default)]
pub struct Op {
    pub name: String,
    /// The group of each of the call's arguments.
    pub operands: Vec<String>,
    pub attributes: Vec<(String, Vec<Piece>)>,
    /// With more than one, the call gives a struct of them.
    pub results: usize,
}

/// What `Value::CODE` of the device crate describes.
struct Shape {
    /// The type of one item, as the op has it and as it lies in memory.
    item: Ref,
    stored: Ref,
    /// The casts from memory and to it, if the two differ.
    casts: Option<(u32, u32)>,
    count: u32,
    is_flagged: bool,
}

impl Shape {
    /// None for `()`.
    fn read(unit: &Unit, code: i64) -> Option<Self> {
        let [kind, detail, ..] = code.to_le_bytes();
        let [lanes, count, flagged] = [16, 32, 48].map(|shift| u32::from((code >> shift) as u16));
        let scalar = match (kind, detail) {
            (b'i', 0) => return None,
            (b'i', bits) => unit.int(bits.into()),
            (b'p', space) => unit.pointer(space.into()),
            (b'b', _) => BFloatTypeInContext(unit.context),
            (_, 16) => HalfTypeInContext(unit.context),
            (_, 32) => FloatTypeInContext(unit.context),
            _ => DoubleTypeInContext(unit.context),
        };
        let (stored, casts) = match (kind, detail) {
            (b'i', 1) => (unit.int(8), Some((TRUNCATE, ZERO_EXTEND))),
            (b'p', TENSOR_SPACE) => (unit.int(32), Some((INTEGER_TO_POINTER, POINTER_TO_INTEGER))),
            (b'p', 1..) => (unit.pointer(0), Some((CAST_SPACE, CAST_SPACE))),
            _ => (scalar, None),
        };
        let [item, stored] =
            [scalar, stored].map(|one| if lanes == 0 { one } else { VectorType(one, lanes) });
        Some(Self { item, stored, casts, count: count.max(1), is_flagged: flagged != 0 })
    }

    fn load(&self, unit: &Unit, start: Ref, index: u32) -> Ref {
        let value = BuildLoad2(
            unit.builder,
            self.stored,
            unit.item(self.stored, start, index.into()),
            NO_NAME,
        );
        SetAlignment(value, 1);
        self.casts
            .map_or(value, |(cast, _)| BuildCast(unit.builder, cast, value, self.item, NO_NAME))
    }

    fn whole(&self, unit: &Unit) -> Ref {
        let mut fields = vec![self.item; self.count as usize];
        fields.extend(self.is_flagged.then(|| unit.int(1)));
        join(unit, &fields)
    }

    fn store(&self, unit: &Unit, whole: Ref, start: Ref) {
        let fields = self.count + u32::from(self.is_flagged);
        for i in 0..fields {
            let (stored, cast) = match i < self.count {
                true => (self.stored, self.casts.map(|casts| casts.1)),
                false => (unit.int(8), Some(ZERO_EXTEND)),
            };
            let value = part(unit, whole, i, fields);
            let value =
                cast.map_or(value, |cast| BuildCast(unit.builder, cast, value, stored, NO_NAME));
            SetAlignment(
                BuildStore(unit.builder, value, unit.item(self.stored, start, i.into())),
                1,
            );
        }
    }
}

fn join(unit: &Unit, types: &[Ref]) -> Ref {
    match types {
        [] => VoidTypeInContext(unit.context),
        [one] => *one,
        _ => StructTypeInContext(unit.context, types.as_ptr(), types.len() as u32, 0),
    }
}

fn part(unit: &Unit, joined: Ref, index: u32, count: u32) -> Ref {
    if count == 1 { joined } else { BuildExtractValue(unit.builder, joined, index, NO_NAME) }
}

fn marker_of(value: Ref) -> String {
    value.callee().map(Ref::name).unwrap_or_default()
}

fn gather_one(unit: &Unit, run: Ref, name: &str) -> Result<Op> {
    let mut steps = vec![GetOperand(run, 0)];
    while let Some(&step) = steps.last().filter(|&&step| marker_of(step) != "ox.begin") {
        if !marker_of(step).starts_with("ox.") {
            return error_at(run, NOT_CONSTANT);
        }
        steps.push(GetOperand(step, 0));
    }
    let (mut op, mut args) = (Op::default(), Vec::new());
    for &step in steps.iter().rev() {
        let piece = match marker_of(step).as_str() {
            "ox.begin" => {
                op.name = text(step, 0)?;
                continue;
            }
            "ox.operand" => {
                // The value is read where it was given, which is where it is sure to be alive.
                PositionBuilderBefore(unit.builder, step);
                if let Some(shape) = Shape::read(unit, number(step, 3)?) {
                    args.extend((0..shape.count).map(|i| shape.load(unit, GetOperand(step, 4), i)));
                    op.operands.resize(args.len(), text(step, 1)?);
                }
                continue;
            }
            "ox.text" => Piece::Text(text(step, 3)?),
            _ => Piece::Number(number(step, 3)?),
        };
        let name = text(step, 1)?;
        match op.attributes.last_mut().filter(|last| last.0 == name) {
            Some((_, pieces)) => pieces.push(piece),
            None => op.attributes.push((name, vec![piece])),
        }
    }

    let (mut results, mut last) = (Vec::new(), run);
    while let Some(&next) = last.users().first() {
        if marker_of(next) != "ox.result" || last.users().len() > 1 {
            return error_at(run, "the results of this device operation must all be taken at once");
        }
        results.extend(Shape::read(unit, number(next, 1)?).map(|shape| (next, shape)));
        last = next;
    }
    op.results = results.len();
    let types = Vec::from_iter(results.iter().map(|(_, shape)| shape.whole(unit)));
    let function = unit.declare(
        name,
        join(unit, &types),
        &Vec::from_iter(args.iter().map(|&arg| TypeOf(arg))),
    );
    for fact in ["nounwind", "convergent"] {
        AddAttributeAtIndex(function, FUNCTION, unit.flag(fact));
    }
    PositionBuilderBefore(unit.builder, run);
    let made = unit.call(function, &args);
    for (i, (call, shape)) in results.iter().enumerate() {
        PositionBuilderBefore(unit.builder, *call);
        shape.store(unit, part(unit, made, i as u32, op.results as u32), GetOperand(*call, 2));
    }
    Ok(op)
}

pub fn gather(unit: &Unit) -> Result<Vec<Op>> {
    let runs = unit.calls("run").into_iter().enumerate();
    let ops = runs
        .map(|(i, run)| gather_one(unit, run, &format!("{OP_PREFIX}{i}")))
        .collect::<Result<_>>()?;
    for marker in ["result", "run", "number", "text", "operand", "begin"] {
        unit.calls(marker).into_iter().for_each(|call| replace(call, GetUndef(TypeOf(call))));
    }
    Ok(ops)
}
