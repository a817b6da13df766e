//! OBI, valid-ready and Wishbone: one word of 32 bits for each request, answered in the next cycle.

use super::board::Board;
use crate::Result;
use crate::gates::bench::Bench;
use crate::gates::program::{Pin, Reader, damaged};
use crate::gates::word::{LANES, Numbers, Word, to_words};

const INCREMENTING_BURST: u32 = 2;

/// Only OBI has a grant, and only Wishbone a cycle and its type.
pub struct WordBus {
    request: Pin,
    grant: Option<Pin>,
    address: Pin,
    write: Option<Pin>,
    strobes: Option<Pin>,
    write_data: Option<Pin>,
    response: Pin,
    read_data: Pin,
    cycle: Option<Pin>,
    cycle_type: Option<Pin>,
    /// A master that knows neither a grant nor a stall holds its request while it is answered.
    holds: bool,
    /// The low bits of a byte's address that the bus leaves out.
    shift: u32,
}

impl WordBus {
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let [request, grant, address, write, strobes, write_data, response, read_data] =
            reader.ports()?;
        let [cycle, stall, cycle_type] = reader.ports()?;
        Ok(Self {
            request: request.ok_or_else(damaged)?,
            grant,
            address: address.ok_or_else(damaged)?,
            write: write.or(write_data.and(strobes)),
            strobes,
            write_data,
            response: response.ok_or_else(damaged)?,
            read_data: read_data.ok_or_else(damaged)?,
            cycle,
            cycle_type,
            holds: grant.or(stall).is_none(),
            shift: reader.word()?.min(2),
        })
    }

    /// The bus with the `index` 0 fetches instructions.
    pub fn serve(&self, board: &mut Board<'_>, bench: &mut Bench, index: usize) -> Result<()> {
        let high = |pin: Option<Pin>| pin.map_or(Word::ONES, |pin| bench.high(pin));
        let accepted = if self.holds { !bench.high(self.response) } else { high(self.grant) };
        let requests = bench.high(self.request) & high(self.cycle) & accepted & board.live;
        let writes = self.write.map_or(Word::ZERO, |pin| bench.high(pin));
        let (reads, writes) = (requests & !writes, requests & writes);
        if requests.any() {
            let addresses: Numbers = bench.numbers(self.address).map(|at| at << self.shift & !3);
            if writes.any() {
                let strobes = self.strobes.map_or([0xf; LANES], |pin| bench.numbers(pin));
                let data = self.write_data.map_or([0; LANES], |pin| bench.numbers(pin));
                let store =
                    |lane: usize| board.store(lane, addresses[lane], data[lane], strobes[lane]);
                writes.lanes().try_for_each(store)?;
            }
            if reads.any() {
                let mut data = [0; LANES];
                let types = self.cycle_type.map_or([0; LANES], |pin| bench.numbers(pin));
                for lane in reads.lanes() {
                    data[lane] = board.load(bench, lane, addresses[lane])?;
                    board.lanes[lane].bursts |= types[lane] == INCREMENTING_BURST;
                    if index == 0 {
                        board.lanes[lane].last_fetch = addresses[lane];
                    }
                }
                bench.set(self.read_data, to_words(&data), reads);
            }
        }
        bench.set(self.response, [requests], Word::ONES);
        self.grant.iter().for_each(|&grant| bench.set(grant, [Word::ONES], Word::ONES));
        Ok(())
    }
}
