//! BM25 over one workspace's active assets, on tantivy segments in memory.
//!
//! An index never changes: an update makes a new one that shares the old segments and adds a small one. So a search
//! takes no lock, and a new FACT costs no commit and no writer thread.

use std::sync::Arc;

use tantivy::directory::RamDirectory;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::query::Bm25Weight;
use tantivy::schema::{Field, IndexRecordOption, NumericOptions, Schema};
use tantivy::{IndexSettings, InvertedIndexReader, SegmentReader, TantivyDocument, TantivyError, Term};

use super::Slot;
use crate::asset::terms::Analyzer;
use crate::asset::{Asset, Status};
use crate::text::digest;

/// The asset's own words, and the requests that needed it.
const FIELDS: [Field; 2] = [Field::from_field_id(0), Field::from_field_id(1)];
/// A request's word says less about an asset than one of its own.
const BOOSTS: [f32; 2] = [1.0, 0.7];

#[derive(Clone, Default)]
pub struct Index {
    /// Each is more than twice the size of the next.
    segments: Vec<Arc<Segment>>,
    /// By slot.
    entries: Vec<Entry>,
    generation: u32,
    /// Scores rest on the live assets alone, so that they do not depend on how the index came to be.
    live: u64,
    live_terms: [u64; 2],
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// That of the segment with the asset's current terms; zero if it is not active.
    generation: u32,
    /// Orders equal scores in the same way in every process.
    tie_break: u32,
    /// The number of terms in each field, in tantivy's one-byte form.
    lengths: [u8; 2],
}

struct Segment {
    generation: u32,
    /// By document id.
    assets: Vec<(Slot, Arc<Asset>)>,
    postings: Vec<Arc<InvertedIndexReader>>,
}

/// An asset that shares terms with a query. The better hit is the greater.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    /// BM25, in thousandths.
    pub score: u32,
    tie_break: u32,
    pub slot: Slot,
    /// How many of the query's terms are in its text, and how many among its cues.
    pub matched: [u8; 2],
}

impl Index {
    /// Indexes a whole shelf.
    pub fn of(assets: &[Arc<Asset>]) -> Result<Self, TantivyError> {
        Self::default().with((0..).zip(assets.iter().cloned()).collect())
    }

    /// Whether two states of an asset are found by the same searches.
    pub fn sees_alike(a: &Asset, b: &Asset) -> bool {
        a.version == b.version && a.status == b.status && a.cues == b.cues && a.check == b.check
    }

    /// This index with these assets added or replaced.
    pub fn with(&self, mut assets: Vec<(Slot, Arc<Asset>)>) -> Result<Self, TantivyError> {
        let mut next = self.clone();
        next.generation += 1;
        assets.iter().for_each(|(slot, _)| next.set(*slot, Entry::default()));
        assets.retain(|(_, asset)| asset.status == Status::Active);
        while let Some(small) = next.segments.pop_if(|last| last.assets.len() <= 2 * assets.len()) {
            assets.extend(
                small
                    .assets
                    .iter()
                    .filter(|(slot, _)| next.entries[*slot as usize].generation == small.generation)
                    .cloned(),
            );
        }
        if !assets.is_empty() {
            next.add_segment(assets)?;
        }
        Ok(next)
    }

    fn set(&mut self, slot: Slot, entry: Entry) {
        self.entries.resize(self.entries.len().max(slot as usize + 1), Entry::default());
        let old = std::mem::replace(&mut self.entries[slot as usize], entry);
        self.live = self.live + u64::from(entry.generation > 0) - u64::from(old.generation > 0);
        for (field, total) in self.live_terms.iter_mut().enumerate() {
            let terms = |entry: Entry| u64::from(FieldNormReader::id_to_fieldnorm(entry.lengths[field]));
            *total = *total + terms(entry) - terms(old);
        }
    }

    fn add_segment(&mut self, assets: Vec<(Slot, Arc<Asset>)>) -> Result<(), TantivyError> {
        // It only sizes the writer's first hash table.
        const WRITER_BYTES: usize = 200_000;
        let mut schema = Schema::builder();
        for name in ["text", "cues"] {
            schema.add_u64_field(name, NumericOptions::default().set_indexed());
        }
        let settings = IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() };
        let builder = tantivy::Index::builder().schema(schema.build()).settings(settings);
        let mut writer = builder.single_segment_index_writer(RamDirectory::create(), WRITER_BYTES)?;
        let mut analyzer = Analyzer::default();
        for (slot, asset) in &assets {
            let terms = [&analyzer.of_asset(asset), &asset.cues];
            let mut document = TantivyDocument::new();
            for (field, terms) in FIELDS.into_iter().zip(terms) {
                terms.iter().for_each(|term| document.add_u64(field, u64::from(*term)));
            }
            writer.add_document(document)?;
            let lengths = terms.map(|terms| FieldNormReader::fieldnorm_to_id(terms.len() as u32));
            self.set(*slot, Entry { generation: self.generation, tie_break: digest(&asset.id.0), lengths });
        }
        let reader = SegmentReader::open(&writer.finalize()?.searchable_segments()?[0])?;
        let postings = FIELDS.into_iter().map(|field| reader.inverted_index(field)).collect::<Result<_, _>>()?;
        self.segments.push(Arc::new(Segment { generation: self.generation, assets, postings }));
        Ok(())
    }

    /// Every active asset that holds one of the terms, in no order.
    pub fn search(&self, terms: &[u32]) -> Result<Vec<Hit>, TantivyError> {
        let mut hits: Vec<Hit> = Vec::new();
        // For each slot, one more than the position of its hit.
        let mut positions = vec![0u32; self.entries.len()];
        let mut holders = Vec::new();
        for (field, boost) in BOOSTS.into_iter().enumerate() {
            for term in terms {
                self.holders(field, *term, &mut holders)?;
                if holders.is_empty() {
                    continue;
                }
                let mean_length = self.live_terms[field] as f32 / self.live as f32;
                let weight = Bm25Weight::for_one_term_without_explain(holders.len() as u64, self.live, mean_length);
                for slot in holders.drain(..) {
                    let (entry, position) = (self.entries[slot as usize], &mut positions[slot as usize]);
                    if *position == 0 {
                        hits.push(Hit { slot, tie_break: entry.tie_break, ..Hit::default() });
                        *position = hits.len() as u32;
                    }
                    let hit = &mut hits[*position as usize - 1];
                    hit.score += 1 + (1000.0 * boost * weight.score(entry.lengths[field], 1)) as u32;
                    hit.matched[field] += 1;
                }
            }
        }
        Ok(hits)
    }

    fn holders(&self, field: usize, term: u32, into: &mut Vec<Slot>) -> Result<(), TantivyError> {
        let term = Term::from_field_u64(FIELDS[field], u64::from(term));
        for segment in &self.segments {
            let Some(mut block) = segment.postings[field].read_block_postings(&term, IndexRecordOption::Basic)? else {
                continue;
            };
            while !block.docs().is_empty() {
                let slots = block.docs().iter().map(|document| segment.assets[*document as usize].0);
                into.extend(slots.filter(|slot| self.entries[*slot as usize].generation == segment.generation));
                block.advance();
            }
        }
        Ok(())
    }
}
