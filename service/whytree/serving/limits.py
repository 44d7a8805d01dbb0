"""The limits on a request, whichever door it comes through."""

MAX_BODY = 32 * 2**20  # after decompression too
MAX_ROWS = 100_000
MAX_CELLS = 25_000_000  # lowers the row limit for models with over 250 features or classes
MAX_ROW_BYTES = 4 * 2**20

INLINE_BODY = 2**16  # a larger request leaves the event loop
INLINE_SECONDS = 0.01  # and so does one that should take longer
TURN_SECONDS = 0.05  # of work on a large answer, before another gets its turn
PART_CELLS = 1_500_000  # a request with more is encoded a part at a time
PART_SECONDS = 0.5  # and so is one that should take longer to predict

CHUNK_BYTES = 2**20  # a larger answer is streamed
# One chunk is on its way while the next is made, and a chunk's last piece can double it.
STREAMING_BYTES = 4 * CHUNK_BYTES

GRACE_SECONDS = 25  # for requests in flight when the service stops
