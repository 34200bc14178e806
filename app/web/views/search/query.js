// Turning examples and filters into one call of the API.

import { form, request } from "../../core/api.js";
import { library } from "../../core/library.js";

const idsOf = (examples) => examples.map(({ id }) => id);

/** The API takes a part of the first example only, so any other's part is sent as a clip of its own. */
const asFile = async ({ file, part, source }) =>
  part ? new File([await source.clip(part.start, part.end)], "part.wav") : file;

export async function ask({ like, unlike }, options, signal) {
  const parameters = { ...options, unlike: idsOf(unlike) };
  const isWholeSound = ({ file, part }) => !file && !part;
  const first = like.find(({ file }) => file) ?? like.find(({ part }) => part) ?? like[0];
  const rest = like.filter((example) => example !== first);
  parameters.like = idsOf(rest.filter(isWholeSound));
  const others = await Promise.all(rest.filter((example) => !isWholeSound(example)).map(asFile));

  if (!first) return request(library.path("search"), { parameters, signal });
  if (!first.file && !others.length) {
    return request(library.path(`sounds/${first.id}/similar`), {
      parameters: { ...parameters, ...first.part },
      signal,
    });
  }
  const body = form({ file: [first.file ?? (await asFile(first)), ...others] });
  return request(library.path("search"), {
    parameters: { ...parameters, ...(first.file && first.part) },
    body,
    signal,
  });
}
