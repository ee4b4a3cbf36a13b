// What `record` collects: an exact total, and a histogram over the top 18 bits of each value, which is
// to within 0.2%. The histogram has three levels of 64, so that a percentile reads few of its bins.

fn record(series: u32, value: f32) {
    let total = SERIES + TOTAL_WORDS * series;
    add_control(total, 1u);
    flush(sum_float(Partial(), total, value), total);
    let bin = order_float(value) >> 14u;
    add_control(HISTOGRAMS + series * SERIES_BINS + (bin >> 12u), 1u);
    add_control(HISTOGRAMS + series * SERIES_BINS + 64u + (bin >> 6u), 1u);
    add_control(HISTOGRAMS + series * SERIES_BINS + 64u + 4096u + bin, 1u);
}

fn series_count(series: u32) -> u32 {
    return get_control(SERIES + TOTAL_WORDS * series);
}

fn series_mean(series: u32) -> f32 {
    return float_divide(read_sum(SERIES + TOTAL_WORDS * series).rounded, f32(max(series_count(series), 1u)));
}

// The least value that `percent` of all are no greater than, rounded towards zero.
fn percentile(series: u32, percent: f32) -> f32 {
    let count = max(series_count(series), 1u);
    var rest = clamp(u32(ceil(float_divide(percent * f32(count), 100.0))), 1u, count) - 1u;
    var bin = 0u;
    var level = HISTOGRAMS + series * SERIES_BINS;
    for (var bins = 64u; bins <= 64u * 4096u; bins *= 64u) {
        bin *= 64u;
        while (bin & 63u) < 63u && get_control(level + bin) <= rest {
            rest -= get_control(level + bin);
            bin++;
        }
        level += bins;
    }
    return float_of(bitcast<u32>(unorder_float(bin << 14u)) & 0xffffc000u);
}
