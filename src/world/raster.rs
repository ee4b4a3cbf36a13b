//! A field's starting values from a file: npy, PNG or CSV.

use super::Recipe;
use npyz::{DType, NpyFile, Order, TypeChar};
use std::io::Cursor;
use std::path::Path;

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

fn npy(bytes: &[u8], size: [usize; 2]) -> Result<Vec<f32>, String> {
    let file = NpyFile::new(bytes).map_err(words)?;
    let &[height, width] = file.shape() else {
        return Err(format!("it has {} dimensions, but a field has 2", file.shape().len()));
    };
    check_size([width as usize, height as usize], size)?;
    let by_columns = file.order() == Order::Fortran;
    let DType::Plain(number) = file.dtype() else {
        return Err("it holds records, not numbers".into());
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
    let open = || image::ImageReader::with_format(Cursor::new(bytes), image::ImageFormat::Png);
    let (width, height) = open().into_dimensions().map_err(words)?;
    check_size([width as usize, height as usize], size)?;
    let mut reader = open();
    reader.no_limits();
    let picture = reader.decode().map_err(words)?.into_luma_alpha16();
    let share = |channel: u16| f32::from(channel) / f32::from(u16::MAX);
    Ok(picture.pixels().map(|pixel| share(pixel[0]) * share(pixel[1])).collect())
}

fn csv(bytes: &[u8], size: [usize; 2]) -> Result<Vec<f32>, String> {
    let text = super::as_text(bytes).map_err(words)?;
    let table = super::table::Table::parse(&text)?;
    let mut values = Vec::new();
    for (line, cells) in &table.rows {
        for cell in cells {
            let bad = || {
                format!("line {line}: `{cell}` is not a number; a field's CSV has no header or thousands separators")
            };
            values.push(table.number(cell).ok_or_else(bad)? as f32);
        }
        if cells.len() != size[0] {
            return Err(format!("line {line} has {} values, but the map is {} wide", cells.len(), size[0]));
        }
    }
    check_size([size[0], values.len() / size[0]], size)?;
    Ok(values)
}
