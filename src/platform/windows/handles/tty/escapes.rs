//! Finds the escape sequences of ECMA-48 in text, one character at a time.

const BEL: char = '\x07';
const ESC: char = '\x1b';
/// The one-character form of `ESC [`.
const CSI: char = '\u{9b}';
/// libuv's tests expect a sequence with more to be ignored.
const MOST_ARGUMENTS: usize = 4;

pub enum Action {
    Print,
    Swallow,
    Perform(Sequence),
}

pub enum Sequence {
    /// ESC and this character.
    Escape(char),
    Control(Control),
}

/// `CSI ? 1 ; 2 SP q` has every part.
#[derive(Clone, Copy, Default)]
pub struct Control {
    pub private_marker: Option<char>,
    /// One that is left out is `None`.
    arguments: [Option<u16>; MOST_ARGUMENTS],
    semicolons: usize,
    pub intermediate: Option<char>,
    pub command: char,
}

impl Control {
    pub fn argument(&self, index: usize) -> Option<u16> {
        self.arguments[index]
    }

    /// There is at least one, and those left out are zero.
    pub fn arguments(&self) -> impl Iterator<Item = u16> {
        self.arguments[..=self.semicolons].iter().map(|argument| argument.unwrap_or(0))
    }

    /// `None` if `character` makes it malformed, or more than it can hold.
    fn with(mut self, character: char) -> Option<Self> {
        let is_first = self.private_marker.is_none() && self.semicolons == 0 && self.arguments[0].is_none();
        match character {
            _ if self.intermediate.is_some() => return None,
            '0'..='9' => {
                let argument = self.arguments[self.semicolons].get_or_insert(0);
                *argument = argument.checked_mul(10)?.checked_add(character as u16 - u16::from(b'0'))?;
            }
            ';' if self.semicolons + 1 < MOST_ARGUMENTS => self.semicolons += 1,
            '<'..='?' if is_first => self.private_marker = Some(character),
            ' '..='/' => self.intermediate = Some(character),
            _ => return None,
        }
        Some(self)
    }
}

#[derive(Clone, Copy, Default)]
pub enum Parser {
    #[default]
    Text,
    Escape,
    /// Within a sequence such as `ESC ( B`.
    LongEscape,
    /// `None` if it is to be ignored.
    Control(Option<Control>),
    /// Within a window title or the like, which ends at BEL or `ESC \`.
    String,
    StringAfterEscape,
    /// libuv's tests expect `ESC \` to end nothing between double quotes.
    Quoted,
    QuotedAfterBackslash,
}

impl Parser {
    pub fn advance(&mut self, character: char) -> Action {
        let action;
        (*self, action) = match (*self, character) {
            (Self::String | Self::StringAfterEscape | Self::Quoted | Self::QuotedAfterBackslash, _) => {
                (self.within_string(character), Action::Swallow)
            }
            (_, ESC) => (Self::Escape, Action::Swallow),
            (_, CSI) | (Self::Escape, '[') => (Self::Control(Some(Control::default())), Action::Swallow),
            // A control character acts even in the middle of a sequence.
            (Self::Text, _) | (_, ..' ') => (*self, Action::Print),

            (Self::Escape, ']' | 'P' | '^' | '_') => (Self::String, Action::Swallow),
            (Self::Escape | Self::LongEscape, ' '..='/') => (Self::LongEscape, Action::Swallow),
            (Self::Escape, _) => (Self::Text, Action::Perform(Sequence::Escape(character))),

            (Self::Control(Some(control)), command @ '@'..='~') => {
                (Self::Text, Action::Perform(Sequence::Control(Control { command, ..control })))
            }
            (Self::LongEscape, _) | (Self::Control(None), '@'..='~') => (Self::Text, Action::Swallow),
            (Self::Control(control), _) => {
                (Self::Control(control.and_then(|control| control.with(character))), Action::Swallow)
            }
        };
        action
    }

    fn within_string(self, character: char) -> Self {
        match (self, character) {
            (_, BEL) | (Self::StringAfterEscape, '\\') => Self::Text,
            (Self::Quoted, '"') => Self::String,
            (Self::Quoted, '\\') => Self::QuotedAfterBackslash,
            (Self::Quoted | Self::QuotedAfterBackslash, _) | (_, '"') => Self::Quoted,
            (_, ESC) => Self::StringAfterEscape,
            _ => Self::String,
        }
    }
}
