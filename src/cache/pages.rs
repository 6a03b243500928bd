//! The memory of the slug cache: a queue of pages, each of which holds records end to end.
//!
//! An allocation and a pointer for each record would take about as much memory as the records do.
//! Here a record is known by an [`Address`] of four bytes, and memory is freed a page at a time.

use std::collections::VecDeque;

use super::record::{Record, UnpackedEntries};
use crate::model::links::SlugEntry;

/// The size of a page. A record that is larger gets a page of its own size.
pub(super) const PAGE_BYTES: usize = 16 << 10;
/// The pages of one queue may take this much, so that no two of them have the same number.
pub(super) const MAX_QUEUE_BYTES: usize = PAGE_BYTES * (u16::MAX as usize / 2);
/// What an [`Attachment`] is charged, which allows for the spare capacity of its vector.
const ATTACHMENT_BYTES: usize = 2 * size_of::<Attachment>();

/// Where a record is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Address {
    page_number: u16,
    offset: u16,
}

/// An end of the queue. Pages leave it at the front.
#[derive(Clone, Copy)]
pub(super) enum End {
    Front,
    Back,
}

/// The queue of pages.
#[derive(Default)]
pub(super) struct Pages {
    pages: VecDeque<Page>,
    /// The number of the page at the front. The others follow it, and the numbers wrap around.
    front_number: u16,
    /// The memory that all pages take.
    heap_bytes: usize,
}

/// Records end to end. Each is preceded by one byte, which counts its recent hits.
pub(super) struct Page {
    number: u16,
    bytes: Vec<u8>,
    /// The entries of those records that are not packed, in the order of their offsets.
    attachments: Vec<Attachment>,
    heap_bytes: usize,
}

struct Attachment {
    offset: u16,
    unpacked: UnpackedEntries,
}

/// An encoded record with all that a page holds for it.
pub(super) struct Item<'a> {
    pub hits: u8,
    pub record: &'a [u8],
    pub unpacked: Option<UnpackedEntries>,
}

impl Item<'_> {
    /// Returns the most memory that appending this item can take.
    pub fn max_heap_bytes(&self) -> usize {
        PAGE_BYTES.max(self.length()) + self.attachment_bytes()
    }

    fn length(&self) -> usize {
        size_of_val(&self.hits) + self.record.len()
    }

    fn attachment_bytes(&self) -> usize {
        self.unpacked
            .as_ref()
            .map_or(0, |unpacked| ATTACHMENT_BYTES + unpacked.heap_bytes)
    }
}

impl Pages {
    /// Returns the memory that the pages take.
    pub fn heap_bytes(&self) -> usize {
        self.heap_bytes + self.pages.capacity() * size_of::<Page>()
    }

    /// Appends the item to the page at one end, or to a new page there if that is full.
    pub fn append(&mut self, end: End, item: Item) -> Address {
        let page_at_end = match end {
            End::Front => self.pages.front(),
            End::Back => self.pages.back(),
        };
        let has_room = page_at_end.is_some_and(|page| page.has_room_for(&item));
        if !has_room {
            self.add_page(end, PAGE_BYTES.max(item.length()));
        }
        let index = match end {
            End::Front => 0,
            End::Back => self.pages.len() - 1,
        };
        self.heap_bytes += item.attachment_bytes();
        self.pages[index].append(item)
    }

    /// Removes the page at the front. The addresses of its records must not be used again.
    pub fn pop_front(&mut self) -> Option<Page> {
        let page = self.pages.pop_front()?;
        self.front_number = self.front_number.wrapping_add(1);
        self.heap_bytes -= page.heap_bytes;
        Some(page)
    }

    /// Returns the bytes that start with the record at this address.
    pub fn record_bytes(&self, address: Address) -> &[u8] {
        let page = &self.pages[self.index_of(address)];
        &page.bytes[usize::from(address.offset) + 1..]
    }

    /// Returns the entries of a record that is not packed.
    pub fn unpacked_entries(&self, address: Address) -> &[SlugEntry] {
        let attachments = &self.pages[self.index_of(address)].attachments;
        match attachments.binary_search_by_key(&address.offset, |attachment| attachment.offset) {
            Ok(index) => &attachments[index].unpacked.entries,
            Err(_) => &[],
        }
    }

    /// Returns the count of a record's recent hits.
    pub fn hits_mut(&mut self, address: Address) -> &mut u8 {
        let index = self.index_of(address);
        &mut self.pages[index].bytes[usize::from(address.offset)]
    }

    fn index_of(&self, address: Address) -> usize {
        address.page_number.wrapping_sub(self.front_number).into()
    }

    fn add_page(&mut self, end: End, size: usize) {
        self.heap_bytes += size;
        match end {
            End::Front => {
                self.front_number = self.front_number.wrapping_sub(1);
                self.pages.push_front(Page::new(self.front_number, size));
            }
            End::Back => {
                let number = self.front_number.wrapping_add(self.pages.len() as u16);
                self.pages.push_back(Page::new(number, size));
            }
        }
    }
}

impl Page {
    fn new(number: u16, size: usize) -> Self {
        Self {
            number,
            bytes: Vec::with_capacity(size),
            attachments: Vec::new(),
            heap_bytes: size,
        }
    }

    /// Passes each of the page's items to `visit`, with the address that it had.
    pub fn drain(self, mut visit: impl FnMut(Address, Item)) {
        let mut attachments = self.attachments.into_iter().peekable();
        let mut rest = self.bytes.as_slice();
        while let Some((&hits, from_record)) = rest.split_first() {
            let offset = (self.bytes.len() - rest.len()) as u16;
            rest = from_record;
            if Record::take_from(&mut rest).is_none() {
                return;
            }
            let attachment = attachments.next_if(|attachment| attachment.offset == offset);
            let address = Address {
                page_number: self.number,
                offset,
            };
            let item = Item {
                hits,
                record: &from_record[..from_record.len() - rest.len()],
                unpacked: attachment.map(|attachment| attachment.unpacked),
            };
            visit(address, item);
        }
    }

    fn has_room_for(&self, item: &Item) -> bool {
        self.bytes.len() + item.length() <= PAGE_BYTES
    }

    fn append(&mut self, item: Item) -> Address {
        let offset = self.bytes.len() as u16;
        self.heap_bytes += item.attachment_bytes();
        self.bytes.push(item.hits);
        self.bytes.extend_from_slice(item.record);
        if let Some(unpacked) = item.unpacked {
            self.attachments.push(Attachment { offset, unpacked });
        }
        Address {
            page_number: self.number,
            offset,
        }
    }
}
