// Package recording is the format that is small and survives damage.
//
// # Recording version 1
//
// A file is the line stormtop recording 1\n and then blocks. It is only ever appended to, and has no index or footer, so a cut file
// is a shorter recording. A reader refuses a higher version. New kinds of record may be added within a version; readers skip them.
// Every release must open the examples in sources/internal/recording/testdata.
//
// Type, then encoding:
//
//   - uvarint, varint: Unsigned LEB128; a varint is zigzag-coded first.
//   - text: uvarint length, then the bytes.
//   - duration: varint n, meaning n >> 2 times 1000^(n & 3) nanoseconds.
//
// # Blocks
//
// Bytes, then content:
//
//   - 4: The marker F5 53 54 42.
//   - 4: CRC-32C of the length and the payload, little-endian.
//   - 4: The payload's length, little-endian; at most 32 MiB.
//   - length: The payload: its keyframe's time as a varint of Unix nanoseconds, then records.
//
// A block covers less than 5 s of sample time, and is written within 5 s whether or not more samples come. After a bad checksum, a
// reader searches for the next marker.
//
// A keyframe starts every 3 minutes: the writer forgets its layouts, repeats the hints, and declares each target's layout again with
// its next page. A reader sees a keyframe's time change and forgets too. The blocks from a keyframe on need none before it.
//
// # Records
//
// A record is its kind (uvarint) and its fields (as one text). Every kind but 1 starts with its time: a duration since the last
// timed record in the block, or since the keyframe.
//
// Kind, then record, then fields:
//
//   - 1: Layout: id (uvarint), target (text), series table (text). It replaces the target's earlier layout.
//   - 2: Page: time, how long the fetch took (duration), layout id (uvarint), then instructions to the end.
//   - 3: Problem: time, how long the fetch took (duration), target, problem and detail (texts).
//   - 4: Note: time, the note (text).
//   - 5: Hints: time, then the scrape log's hints object to the end.
//   - 6: Added series: time, layout id, their number, each one's ascending place in the whole page (uvarints), their series table
//     (text), then instructions from all zeros.
//
// Kind 6 extends only the page that follows it. It is written when a layout of 2,000 series or more has grown by at most a tenth,
// and spares declaring it again. A reader that skips it gets the page without those series until the next keyframe.
//
// A series table is compressed with DEFLATE. Inside is one text that holds all the distinct strings, each a text, numbered from 0.
// Then for each series come its number of labels (uvarint), its name, and each label's name and value, sorted by name. Each of those
// strings is a varint: its number, less the last number written in the same position of a series (0 at first).
//
// # Values
//
// A page has one 64-bit float for each series of its layout, stored exactly, as a change from an earlier page:
//
// The page is, then it starts from:
//
//   - The first after its layout record, in the same block. This is the base: All zeros.
//   - Its layout's first in any later block: The base.
//   - Any other: Its layout's page before it.
//
// So a block depends only on the one that declared its layouts. Instructions walk the series in order, carrying an integer step that
// starts at 0. Each is a uvarint, with the operation in its low two bits and n above them. Series after the last instruction are
// unchanged.
//
// Operation, then effect:
//
//   - 0: Leave n series alone, and set the step to 0.
//   - 1: Add n, zigzag-decoded, to the step. Add the step to one series.
//   - 2: Add the step to n series.
//   - 3: Read n % 8 + 1 bytes as a little-endian integer, shift it left by n / 8 bytes, and XOR it into one series' bits. n is below
//     32.
package recording
