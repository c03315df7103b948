//! A keeper's connection to its server. It never blocks, so a stopped server cannot stop a program.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;

use bytes::{Buf, BytesMut};

use super::protocol::{self, FromKeeper, MAX_MESSAGE, ToKeeper};

pub struct Link {
    pub stream: UnixStream,
    incoming: BytesMut,
    outgoing: BytesMut,
}

impl Link {
    pub fn new(stream: UnixStream) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        Ok(Self { stream, incoming: BytesMut::new(), outgoing: BytesMut::new() })
    }

    /// The messages that have come whole. An error means that the connection is over.
    pub fn receive(&mut self) -> io::Result<Vec<ToKeeper>> {
        let mut chunk = [0; 16 << 10];
        match self.stream.read(&mut chunk) {
            Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Ok(count) => self.incoming.extend_from_slice(&chunk[..count]),
            Err(error) => only_try_again(error)?,
        }
        let mut messages = Vec::new();
        while let Some(length) = self.incoming.first_chunk().map(|bytes| u32::from_be_bytes(*bytes) as usize)
        {
            if length > MAX_MESSAGE {
                return Err(ErrorKind::InvalidData.into());
            }
            let Some(body) = self.incoming.get(4..4 + length) else { break };
            messages.extend(postcard::from_bytes::<ToKeeper>(body).ok());
            self.incoming.advance(4 + length);
        }
        release_if_empty(&mut self.incoming);
        Ok(messages)
    }

    pub fn send(&mut self, message: &FromKeeper) {
        self.outgoing.extend_from_slice(&protocol::encode(message));
    }

    /// Writes what the socket will take.
    pub fn flush(&mut self) -> io::Result<()> {
        if !self.is_idle() {
            match self.stream.write(&self.outgoing) {
                Ok(count) => self.outgoing.advance(count),
                Err(error) => only_try_again(error)?,
            }
            release_if_empty(&mut self.outgoing);
        }
        Ok(())
    }

    pub fn is_far_behind(&self) -> bool {
        self.outgoing.len() > 4 << 20
    }

    pub fn is_idle(&self) -> bool {
        self.outgoing.is_empty()
    }
}

fn only_try_again(error: io::Error) -> io::Result<()> {
    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) { Ok(()) } else { Err(error) }
}

/// One large paste or transcript should not stay in an idle keeper's memory.
fn release_if_empty(buffer: &mut BytesMut) {
    if buffer.is_empty() {
        *buffer = BytesMut::new();
    }
}
