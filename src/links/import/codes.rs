//! Codes for the rows that bring no slug.

use std::collections::HashSet;

use super::ImportBatch;
use crate::codes::CodeRequest;
use crate::links::ImportedLink;
use crate::links::issuing::CodeOrder;
use crate::model::links::{Slug, slug};
use crate::{Result, store};

impl ImportBatch<'_> {
    /// Before the transaction, since drawing may write. Each code is free, unless it is taken meanwhile.
    pub(super) async fn draw_codes(
        &self,
        batch: &[ImportedLink],
        hashes: &[Option<Vec<u8>>],
        attempts: usize,
    ) -> Result<Vec<Option<Slug>>> {
        let (duan, mut codes) = (self.duan, vec![None; batch.len()]);
        let is_new = |place: &usize| {
            hashes[*place]
                .clone()
                .is_some_and(|hash| !self.url_hashes.contains(&(batch[*place].link.domain, hash)))
        };
        let recipe = duan.codes().recipe(CodeRequest::default())?;
        let mut lacking: Vec<(usize, CodeOrder)> = (0..batch.len())
            .filter(|_| self.rehearsal.is_none())
            .filter(is_new)
            .map(|place| {
                (
                    place,
                    CodeOrder {
                        recipe,
                        lifetime: None,
                        attempts,
                        last_shift: None,
                    },
                )
            })
            .collect();
        let mut keys = HashSet::<String>::from_iter(
            batch
                .iter()
                .filter(|_| !lacking.is_empty())
                .flat_map(|adoptee| adoptee.link.slugs())
                .map(|own| slug::key(own)),
        );
        while !lacking.is_empty() {
            let mut drawn = Vec::new();
            for (place, mut order) in lacking {
                let code = duan
                    .links
                    .issuer
                    .draw(duan, &mut order, &batch[place].link.content.destination)
                    .await?;
                drawn.push((place, order, code));
            }
            let drawn_keys: Vec<String> = drawn.iter().map(|(_, _, code)| code.key()).collect();
            let wanted: Vec<&str> = drawn_keys.iter().map(String::as_str).collect();
            let stored =
                store::links::slugs::with_keys(&mut duan.store.read().await?, &wanted).await?;
            keys.extend(stored.into_iter().map(|(key, _)| key));
            lacking = Vec::new();
            for ((place, order, code), key) in drawn.into_iter().zip(drawn_keys) {
                if keys.insert(key) {
                    codes[place] = Some(code)
                } else {
                    lacking.push((place, order))
                }
            }
        }
        Ok(codes)
    }
}
