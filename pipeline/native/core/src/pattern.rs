//! How a manifest names instances and signals.

/// Whether `path` is, or lies inside, what `pattern` names. The path's first part may be left out.
pub fn matches(pattern: &str, path: &str) -> bool {
    let inner = path.split_once('.').map(|(_, rest)| rest);
    [Some(path), inner].into_iter().flatten().any(|path| covers(pattern, path))
}

fn covers(pattern: &str, path: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(mut rest) = path.strip_prefix(pieces.next().unwrap_or("")) else { return false };
    let at_boundary = |rest: &str| rest.is_empty() || rest.starts_with(['.', '[']);
    let Some(last) = pieces.next_back() else { return at_boundary(rest) };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    (0..=rest.len())
        .any(|i| rest.get(i..).and_then(|t| t.strip_prefix(last)).is_some_and(at_boundary))
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_pattern_covers_what_is_inside_it_and_no_namesake() {
        for (pattern, expected) in [
            ("top", true),
            ("u_box[2]", true),
            ("u_box", true),
            ("top.u_box[2].mem", true),
            ("*.mem[7]", true),
            ("u_*.m*", true),
            ("*", true),
            ("u_bo", false),
            ("mem", false),
            ("u_box[2].me", false),
            ("*.em", false),
            ("u_*.x*", false),
            ("", false),
        ] {
            assert_eq!(matches(pattern, "top.u_box[2].mem[7]"), expected, "{pattern}");
        }
    }
}
