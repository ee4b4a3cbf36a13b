//! A field's starting values from a file: npy, PNG or CSV.

use super::Recipe;
use super::table::Table;
use npyz::{DType, NpyFile, Order, TypeChar};
use std::io::ErrorKind;
use std::path::Path;

const CUT_SHORT: &str = "it is cut short";
const RECORDS: &str = "it holds records, not numbers";

/// Reads `size` (width, height) values, row by row. The error is the cause, in words.
pub fn read(recipe: &mut Recipe, file: &str, size: [usize; 2]) -> Result<Vec<f32>, String> {
    let extension = Path::new(file).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let decode = match extension.as_str() {
        "npy" => npy,
        "png" => png,
        "csv" | "tsv" | "txt" => csv,
        _ => return Err("a field's file must end in .npy, .png or .csv".into()),
    };
    let values = decode(&recipe.read(file).map_err(words)?, size)?;
    match values.iter().position(|value| !value.is_finite()) {
        Some(at) => Err(format!("the value at x = {}, y = {} is not a finite number", at % size[0], at / size[0])),
        None => Ok(values),
    }
}

fn check_size(found: [usize; 2], size: [usize; 2]) -> Result<(), String> {
    if found == size {
        return Ok(());
    }
    Err(format!("it is {} wide and {} high, but the map is {} by {}", found[0], found[1], size[0], size[1]))
}

fn words(error: impl ToString) -> String {
    error.to_string()
}

/// The header's parser believes any length, and takes exponential time over nested brackets.
fn check_header(bytes: &[u8]) -> Result<(), String> {
    let header = match bytes.strip_prefix(b"\x93NUMPY") {
        Some([1, _, a, b, rest @ ..]) => rest.get(..u16::from_le_bytes([*a, *b]).into()),
        Some([_, _, a, b, c, d, rest @ ..]) => rest.get(..u32::from_le_bytes([*a, *b, *c, *d]) as usize),
        _ => return Err("it is not an array that `numpy.save` wrote".into()),
    };
    // A plain array has one pair of braces, and one of brackets for its shape.
    match header.ok_or(CUT_SHORT)?.iter().filter(|byte| b"{[(".contains(byte)).count() {
        ..=2 => Ok(()),
        _ => Err(RECORDS.into()),
    }
}

fn npy(bytes: &[u8], size: [usize; 2]) -> Result<Vec<f32>, String> {
    check_header(bytes)?;
    let words = |error: std::io::Error| match error.kind() {
        ErrorKind::UnexpectedEof => CUT_SHORT.into(),
        _ => words(error),
    };
    let file = NpyFile::new(bytes).map_err(words)?;
    let &[height, width] = file.shape() else {
        return Err(format!("it has {} dimensions, but a field has 2", file.shape().len()));
    };
    check_size([width as usize, height as usize], size)?;
    let by_columns = file.order() == Order::Fortran;
    let DType::Plain(number) = file.dtype() else {
        return Err(RECORDS.into());
    };
    macro_rules! read_as {
        ($type:ty) => {
            file.into_vec::<$type>().map_err(words)?.into_iter().map(|value| value as f32).collect()
        };
    }
    let values: Vec<f32> = match (number.type_char(), number.size_field()) {
        (TypeChar::Float, 4) => file.into_vec().map_err(words)?,
        (TypeChar::Float, 8) => read_as!(f64),
        (TypeChar::Int, 1) => read_as!(i8),
        (TypeChar::Int, 2) => read_as!(i16),
        (TypeChar::Int, 4) => read_as!(i32),
        (TypeChar::Int, 8) => read_as!(i64),
        (TypeChar::Uint, 1) => read_as!(u8),
        (TypeChar::Uint, 2) => read_as!(u16),
        (TypeChar::Uint, 4) => read_as!(u32),
        (TypeChar::Uint, 8) => read_as!(u64),
        (TypeChar::Bool, _) => file.into_vec::<bool>().map_err(words)?.into_iter().map(f32::from).collect(),
        _ => return Err(format!("its type is `{number}`; save it as float32")),
    };
    let transposed = |at: usize| values[at % size[0] * size[1] + at / size[0]];
    Ok(if by_columns { (0..values.len()).map(transposed).collect() } else { values })
}

/// Brightness, from 0 for black to 1 for white. Transparent pixels are 0.
fn png(bytes: &[u8], size: [usize; 2]) -> Result<Vec<f32>, String> {
    let picture = super::picture::decode(bytes, |found| check_size(found, size))?.into_luma_alpha16();
    let share = |channel: u16| f32::from(channel) / f32::from(u16::MAX);
    Ok(picture.pixels().map(|pixel| share(pixel[0]) * share(pixel[1])).collect())
}

fn csv(bytes: &[u8], size: [usize; 2]) -> Result<Vec<f32>, String> {
    let text = super::as_text(bytes).map_err(words)?;
    let mut table = Table::parse(&text)?;
    // `numpy.savetxt` puts spaces between values.
    let is_spaced = |cell: &str| cell.split_whitespace().all(|word| table.number(word).is_some());
    if size[0] > 1 && table.rows.last().is_some_and(|(_, cells)| matches!(&cells[..], [cell] if is_spaced(cell))) {
        table.split_at_spaces();
    }
    // A title has words in it. A full row with any number is data, even if it has a bad cell.
    let is_title = |cells: &[String]| {
        let numbers = cells.iter().filter_map(|cell| table.number(cell)).count();
        numbers < cells.len() && (numbers == 0 || cells.len() != size[0])
    };
    let spare = table.rows.len().saturating_sub(size[1]);
    let titles = table.rows[..spare].iter().take_while(|(_, cells)| is_title(cells)).count();
    if table.rows.is_empty() {
        return Err("it is empty".into());
    }
    let mut values = Vec::new();
    for (line, cells) in &table.rows[titles..] {
        for (column, cell) in (1..).zip(cells) {
            let bad = || format!("line {line}, column {column}: {}", table.why_no_number(cell));
            values.push(table.number(cell).ok_or_else(bad)? as f32);
        }
        if cells.len() != size[0] {
            return Err(format!("line {line} has {} values, but the map is {} wide", cells.len(), size[0]));
        }
    }
    check_size([size[0], values.len() / size[0]], size)?;
    Ok(values)
}
