// One picture of the stack: a photo, or a page of a file, with its reading and its corrections.

import { keysUnder, parentOf, recordAt } from "./storage/store.js";

export const readingKey = (id, settings) => `${id}/${settings.form ? "form" : "table"}`;

export class Photo {
  constructor(id, settings, file) {
    const { page, pages, size, picture, error } = recordAt(id);
    const reading = recordAt(readingKey(id, settings));
    Object.assign(this, { id, page, size, picture, file });
    this.title = pages > 1 ? `${file}, page ${page}` : file;
    this.reading = reading?.form === settings.form?.id ? reading : undefined;
    this.isStale = !error && this.reading?.setup !== settings.id;
    this.error = (error ?? this.reading?.error)?.replace(`${recordAt(parentOf(id)).name}: `, "");
    this.correctionKeys = keysUnder(id).filter((key) => key.startsWith(`${id}/at-`));
    const read = (!this.error && this.reading?.pages) || [{ lines: [] }];
    this.parts = read.map((each, index) => new Part(this, each, index, read.length));
  }
}

/** One sheet of paper in a picture, of which a scan may have two. */
class Part {
  constructor(photo, page, index, count) {
    Object.assign(this, { photo, page, turned: page.turned ?? 0 });
    this.id = `${photo.id}/view-${index}`; // and the key of the view of a row that it begins
    this.title = count > 1 ? `${photo.title} (sheet ${index + 1})` : photo.title;
    this.isRead = Boolean(photo.error || photo.reading);
  }

  /** As the server takes it. */
  get described() {
    const { file, page, error, reading, correctionKeys } = this.photo;
    const corrections = correctionKeys.map(recordAt).map((each) => ({ ...each, is_apart: each.added_to === reading?.id }));
    return { title: this.title, page: { ...this.page, file, page }, error, corrections };
  }
}
