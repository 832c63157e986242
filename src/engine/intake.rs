//! Looks at the start of a file or a pipe, and opens it up if it is an archive or an export.

use std::io::{self, BufReader, Read};
use std::path::Path;
use std::time::{Instant, SystemTime};

use super::exported::{Export, Exported};
use crate::formats::apiserver::start_of_server_log;
use crate::formats::apiserver::store::Source;
use crate::formats::export::{self, Layout, Shape, Survey};
use crate::input::{Ending, InputFile, Listing, Notice, POLL, Pipe, Spool, Trouble, archive};

/// Most files show what they are in this much.
const FIRST_LOOK: usize = 8 << 10;
const HEAD_LIMIT: usize = 256 << 10;

/// What an input turns out to be.
pub enum Content {
    /// Text to be read as it comes. The notice says what it is, in case nothing in it is recognised.
    Text(Option<Notice>),
    Archive(Listing),
    Export(Exported),
    /// Nothing is taken from it.
    Refused(Notice),
}

/// The start of a file, and what that shows.
pub struct Head {
    pub text: Vec<u8>,
    pub survey: Survey,
}

impl Head {
    pub fn of(file: &InputFile) -> io::Result<Self> {
        let mut open = file.open(Ending::Final)?;
        let mut text = open.read_up_to(FIRST_LOOK);
        let mut survey = Survey::of(&text);
        if !survey.is_sure && text.len() >= FIRST_LOOK {
            text.extend(open.read_up_to(HEAD_LIMIT - text.len()));
            survey = Survey::of(&text);
        }
        Ok(Self { text, survey })
    }
}

/// A pipe of which too little has come to tell what it is.
pub struct NewPipe {
    pub name: String,
    pub pipe: Pipe,
    first_bytes_came: Option<Instant>,
}

impl NewPipe {
    pub fn new(name: String, pipe: Pipe) -> Self {
        Self {
            name,
            pipe,
            first_bytes_came: None,
        }
    }

    pub fn has_begun(&self) -> bool {
        self.first_bytes_came.is_some()
    }

    /// Nothing while it is worth waiting for more. A pipe that may be live is not kept waiting for long.
    fn shape(&mut self, ending: Ending) -> Option<Shape> {
        let may_grow = self.pipe.extend_head(HEAD_LIMIT);
        let head = self.pipe.head();
        if head.is_empty() {
            return (!may_grow).then_some(Shape::Plain);
        }
        let waited = self
            .first_bytes_came
            .get_or_insert_with(Instant::now)
            .elapsed();
        let survey = Survey::of(head);
        let is_overdue = ending == Ending::MayGrow && waited >= POLL && !survey.is_mid_document;
        (survey.is_sure || is_overdue || !may_grow).then_some(survey.shape)
    }
}

/// All that it opens up shares one spool.
pub struct Intake {
    spool: Spool,
    ending: Ending,
}

impl Intake {
    pub fn new(ending: Ending) -> Self {
        Self {
            spool: Spool::default(),
            ending,
        }
    }

    /// A file that the user named, which is known by its content alone.
    pub fn named(&mut self, file: &InputFile) -> io::Result<Content> {
        let head = Head::of(file)?;
        // The archives inside an archive have been opened with it, under its limits.
        if archive::is_archive(&head.text) && !file.is_spooled() {
            return Ok(self.archive(file));
        }
        let shape = match head.survey.shape {
            // Rows without times are stern's, which may still be writing.
            Shape::Rows { has_times: false }
                if self.ending == Ending::MayGrow && !file.is_spooled() =>
            {
                Shape::Plain
            }
            shape => shape,
        };
        self.file_of_shape(file, shape)
    }

    /// Nothing while too little has come. An archive or an export is read to its end, however long that takes.
    pub fn piped(&mut self, new: &mut NewPipe) -> Option<Content> {
        let shape = new.shape(self.ending)?;
        let path = Path::new(&new.name);
        if archive::is_archive(new.pipe.head()) {
            let listing = archive::unpack_stream(path, &mut new.pipe, &mut self.spool);
            return Some(listing.map_or_else(Content::Refused, Content::Archive));
        }
        Some(match shape {
            Shape::Rows { .. } if self.ending == Ending::MayGrow => Content::Text(None),
            shape => self.text_of_shape(path, Some(SystemTime::now()), shape, &mut new.pipe),
        })
    }

    /// The API server's log in a file that has another component's before it. Nothing if there is none.
    pub fn server_part(&mut self, file: &InputFile) -> io::Result<Option<InputFile>> {
        let start = match start_of_server_log(BufReader::new(file.text()?))? {
            Some(start @ 1..) => start,
            whole => return Ok(whole.map(|_| file.clone())),
        };
        let mut text = file.text()?;
        io::copy(&mut (&mut text).take(start), &mut io::sink())?;
        let position = self.spool.position();
        io::copy(&mut text, &mut self.spool)?;
        let mut part = self.spool.extent_from(position);
        part.modified = file.modified;
        Ok(Some(InputFile::spooled(file.path.clone(), part)))
    }

    pub fn archive(&mut self, file: &InputFile) -> Content {
        archive::unpack(file, &mut self.spool).map_or_else(Content::Refused, Content::Archive)
    }

    pub fn file_of_shape(&mut self, file: &InputFile, shape: Shape) -> io::Result<Content> {
        let shape = match shape {
            Shape::Plain if export::stream_of_part(&file.path).is_some() => {
                Shape::Export(Layout::Lines)
            }
            Shape::Plain => return Ok(Content::Text(None)),
            shape => shape,
        };
        Ok(self.text_of_shape(&file.path, file.modified, shape, file.text()?))
    }

    fn text_of_shape(
        &mut self,
        path: &Path,
        modified: Option<SystemTime>,
        shape: Shape,
        text: impl Read,
    ) -> Content {
        let layout = match shape {
            Shape::Export(layout) => layout,
            Shape::Rows { .. } => Layout::Lines,
            Shape::Plain => return Content::Text(None),
            Shape::OtherData(what) => {
                return Content::Text(Some(Notice::new(path, Trouble::OtherData(what))));
            }
            Shape::UnknownExport(what) => {
                return Content::Refused(Notice::new(path, Trouble::UnknownExport(what)));
            }
        };
        let source = export::stream_of_part(path).map_or(Source::Unnamed, Source::Server);
        let export = Export {
            path,
            modified,
            layout,
            source,
        };
        export
            .read(text, &mut self.spool)
            .map_or_else(Content::Refused, Content::Export)
    }
}
