//! CSV as spreadsheets save it: with commas, tabs, or semicolons and decimal commas.

pub struct Table {
    /// Each row that is not blank, with its line number from 1, without empty cells at its end.
    pub rows: Vec<(usize, Vec<String>)>,
    has_decimal_commas: bool,
}

impl Table {
    pub fn parse(text: &str) -> Result<Self, String> {
        // The last row is data whatever a title above it holds.
        let last = text.lines().rfind(|line| line.contains(|letter: char| letter.is_ascii_digit())).unwrap_or_default();
        let delimiter = [b';', b'\t'].into_iter().find(|byte| last.as_bytes().contains(byte)).unwrap_or(b',');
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
        let is_decimal = |cell: &String| {
            cell.contains(',') && cell.starts_with(|first: char| first.is_ascii_digit() || first == '-')
        };
        let has_decimal_commas = delimiter == b';' && rows.iter().flat_map(|(_, cells)| cells).any(is_decimal);
        Ok(Self { rows, has_decimal_commas })
    }

    /// Among decimal commas a point could be a thousands separator, so there it makes a cell no number.
    pub fn number(&self, cell: &str) -> Option<f64> {
        match self.has_decimal_commas {
            true if cell.contains('.') => None,
            true => cell.replace(',', ".").parse().ok(),
            false => cell.parse().ok(),
        }
    }
}
