//! A window on the stream, and its division into tokens.

use std::io::{ErrorKind, Read};

use crate::{Error, Result};

/// Unused bytes before the window, so that a vector load may end at any byte of it.
pub const MARGIN: usize = 64;
const CHUNK: usize = 128 << 10;
const LONGEST_TOKEN: usize = 32 << 20;
const LONGEST_COMMAND: usize = 1 << 20;

pub struct Input<R> {
    source: R,
    /// `buffer[position..end]` is read and not yet consumed. `MARGIN` more bytes follow it.
    pub buffer: Vec<u8>,
    pub position: usize,
    pub end: usize,
    pub line: u64,
    /// The stream ended in the last token, which may therefore be incomplete.
    pub ended_in_token: bool,
}

impl<R: Read> Input<R> {
    pub fn new(source: R) -> Self {
        let buffer = vec![0; CHUNK + 2 * MARGIN];
        Self { source, buffer, position: MARGIN, end: MARGIN, line: 1, ended_in_token: false }
    }

    /// The next run of characters between white space, or `None` at the end of the stream.
    pub fn token(&mut self) -> Result<Option<&[u8]>> {
        loop {
            if self.position == self.end && !self.refill()? {
                return Ok(None);
            }
            match self.buffer[self.position] {
                b'\n' => self.line += 1,
                byte if byte.is_ascii_whitespace() => {}
                _ => break,
            }
            self.position += 1;
        }
        let mut length = 0;
        loop {
            let unseen = &self.buffer[self.position + length..self.end];
            if let Some(offset) = unseen.iter().position(u8::is_ascii_whitespace) {
                length += offset;
                break;
            }
            length += unseen.len();
            if !self.refill()? {
                self.ended_in_token = true;
                break;
            }
        }
        self.position += length;
        Ok(Some(&self.buffer[self.position - length..self.position]))
    }

    pub fn required_token(&mut self) -> Result<&[u8]> {
        self.token()?.ok_or(Error::Truncated)
    }

    /// The rest of a `$command`, without its `$end`.
    pub fn words_to_end(&mut self) -> Result<Vec<String>> {
        let (mut words, mut length) = (Vec::new(), 0);
        while length <= LONGEST_COMMAND {
            match self.required_token()? {
                b"$end" => return Ok(words),
                word => {
                    length += word.len();
                    words.push(String::from_utf8_lossy(word).into_owned());
                }
            }
        }
        Err(self.syntax_error("a command has no $end".into()))
    }

    pub fn syntax_error(&self, what: String) -> Error {
        Error::Syntax { line: self.line, what }
    }

    /// Reads more after what is unconsumed. False at the end of the stream.
    fn refill(&mut self) -> Result<bool> {
        let kept = self.end - self.position;
        if kept > LONGEST_TOKEN {
            return Err(self.syntax_error(format!("a word of over {LONGEST_TOKEN} bytes")));
        }
        if self.position > MARGIN {
            self.buffer.copy_within(self.position..self.end, MARGIN);
            (self.position, self.end) = (MARGIN, MARGIN + kept);
        }
        if self.end + MARGIN == self.buffer.len() {
            self.buffer.resize(2 * self.buffer.len(), 0);
        }
        let limit = self.buffer.len() - MARGIN;
        loop {
            match self.source.read(&mut self.buffer[self.end..limit]) {
                Ok(count) => {
                    self.end += count;
                    return Ok(count > 0);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
}
