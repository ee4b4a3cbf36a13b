//! CSV as spreadsheets save it: with commas, tabs, or semicolons and decimal commas.

pub struct Table {
    /// Each row that is not blank, with its line number from 1, without empty cells at its end.
    pub rows: Vec<(usize, Vec<String>)>,
    decimals: Decimals,
}

/// The mark before a number's fraction.
#[derive(Clone, Copy, PartialEq)]
enum Decimals {
    Point,
    Comma,
    /// Semicolons suggest commas, and no cell settles it. So `1.250` may be 1250.
    Unsettled,
}

/// `1.250` or `12.000`, but not `0.250` or `1.25`.
fn may_be_thousands(cell: &str) -> bool {
    cell.trim_start_matches(['-', '−']).split_once('.').is_some_and(|(whole, rest)| {
        let digits = rest.chars().take_while(char::is_ascii_digit).count();
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && digits == 3
    })
}

impl Table {
    pub fn parse(text: &str) -> Result<Self, String> {
        // The last row is data whatever a title above it holds.
        let last = text.lines().rfind(|line| line.contains(|letter: char| letter.is_ascii_digit())).unwrap_or_default();
        let delimiter = b";\t".iter().copied().find(|byte| last.as_bytes().contains(byte)).unwrap_or(b',');
        let mut reader = csv::ReaderBuilder::new();
        reader.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(delimiter);
        let (mut rows, mut line, mut counted) = (Vec::new(), 1, 0);
        for record in reader.from_reader(text.as_bytes()).records() {
            let record = record.map_err(|error| error.to_string())?;
            // A record's position is before any blank lines that lead up to it.
            let start = record.position().map_or(counted, |position| position.byte() as usize);
            let start = text.len() - text[start..].trim_start_matches(['\r', '\n']).len();
            (line, counted) = (line + text[counted..start].matches('\n').count(), start);
            let mut cells: Vec<String> = record.iter().map(str::to_owned).collect();
            while cells.pop_if(|cell| cell.is_empty()).is_some() {}
            rows.extend((!cells.is_empty()).then_some((line, cells)));
        }
        // Only numbers count, and not a title, a date or a time.
        let numbers = || {
            let amounts = rows.iter().flat_map(|(_, cells)| cells).filter_map(|cell| cell.split('/').next());
            amounts.filter(|cell| plain(&cell.replace(',', ".")).is_some())
        };
        let decimals = match delimiter {
            b';' if numbers().any(|cell| cell.contains(',')) => Decimals::Comma,
            b';' if numbers().all(|cell| !cell.contains('.') || may_be_thousands(cell)) => Decimals::Unsettled,
            _ => Decimals::Point,
        };
        Ok(Self { rows, decimals })
    }

    /// For a table with spaces for its delimiter.
    pub fn split_at_spaces(&mut self) {
        for (_, cells) in &mut self.rows {
            *cells = cells.join(",").split_whitespace().map(str::to_owned).collect();
        }
    }

    /// A point that could be a thousands separator makes a cell no number.
    pub fn number(&self, cell: &str) -> Option<f64> {
        match self.decimals {
            Decimals::Comma | Decimals::Unsettled if cell.contains('.') => None,
            Decimals::Comma => plain(&cell.replace(',', ".")),
            _ => plain(cell),
        }
    }

    /// For a cell that [`Self::number`] refuses.
    pub fn why_no_number(&self, cell: &str) -> String {
        let digits: String =
            cell.chars().filter(|letter| !".,'".contains(*letter) && !letter.is_whitespace()).collect();
        match plain(&digits) {
            _ if cell.is_empty() => "this cell is empty".into(),
            Some(_) => {
                let mark = if self.decimals == Decimals::Point { "point" } else { "comma" };
                format!(
                    "`{cell}` could be read in two ways; write it with a decimal {mark} and no thousands separators"
                )
            }
            None => format!("`{cell}` is not a number"),
        }
    }
}

/// A number with a decimal point, and either sort of minus sign.
fn plain(cell: &str) -> Option<f64> {
    cell.strip_prefix('−').map_or_else(|| cell.parse().ok(), |size| size.parse().ok().map(|size: f64| -size))
}
