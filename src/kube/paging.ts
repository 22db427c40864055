import { hasStatus } from "./errors.ts";
import type { Send } from "./requests.ts";
import type { ApiRequest, ApiResponse } from "./transport.ts";

/** A page is parsed in one turn of the event loop, and the pages of several kinds can come together. */
const mostItems = 250;
/** So many of the largest objects would not fit in the heap. */
const mostBytes = 16 * 2 ** 20;

export type SendPage = (request: ApiRequest, limit?: number) => Promise<ApiResponse>;

/** Asks for fewer objects of a kind while its pages prove too large. */
export function createPager(send: Send): SendPage {
  const sizes = new Map<string, number>();
  return async (request, asked = mostItems) => {
    const { kind } = request.resource;
    for (;;) {
      const size = sizes.get(kind) ?? mostItems;
      const limit = Math.min(asked, size);
      const query = { ...request.query, limit };
      try {
        const page = await send({
          ...request,
          query,
          mostBytes: limit > 1 ? mostBytes : undefined,
        });
        sizes.set(kind, Math.min(mostItems, size * 2));
        return page;
      } catch (error) {
        if (limit <= 1 || !hasStatus(error, 413)) throw error;
        sizes.set(kind, Math.ceil(limit / 16));
      }
    }
  };
}
