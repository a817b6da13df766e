use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// The reading end of a pipe, which gives up on a writer that has gone silent.
pub struct Pipe {
    file: File,
    patience: Timespec,
}

impl Pipe {
    /// Reads fail with [`io::ErrorKind::TimedOut`] after `patience` without a byte.
    pub fn new(descriptor: OwnedFd, patience: Duration) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&descriptor, true)?;
        let patience = patience.try_into().map_err(io::Error::other)?;
        Ok(Self { file: descriptor.into(), patience })
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.file.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
            if poll(&mut [PollFd::new(&self.file, PollFlags::IN)], Some(&self.patience))? == 0 {
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
    }
}
