"""Which currencies a price may be in."""

import re
import unicodedata
from collections import defaultdict
from functools import lru_cache

# At most 63, since each is a bit of a 64-bit integer.
_SIGNS = (
    "EUR € euro euros, GBP £, USD $ us$, CAD $ ca$ c$, AUD $ au$ a$, NZD $ nz$, SGD $ s$, HKD $ hk$, TWD $ nt$, "
    "MXN $ mx$, ARS $, CLP $, COP $, BRL r$, PEN, CHF fr sfr, SEK kr, NOK kr, DKK kr, ISK kr, PLN zł, CZK kč, HUF ft, "
    "RON lei, BGN лв, RSD, UAH ₴ грн, RUB ₽, KZT ₸, TRY ₺ tl, ILS ₪, AED, SAR, QAR, KWD, BHD, OMR, JOD, EGP e£, "
    "MAD, TND, ZAR, NGN ₦, KES ksh, JPY ¥ 円, CNY ¥ 元 rmb, KRW ₩ 원, INR ₹ rs, PKR rs, LKR rs, BDT ৳, THB ฿, VND ₫, "
    "IDR rp, MYR rm, PHP ₱"
)
_BITS: dict[str, int] = defaultdict(int)
for _bit, _signs in enumerate(_SIGNS.casefold().split(", ")):
    for _sign in _signs.split():
        _BITS[_sign] |= 1 << _bit
_TOKEN = re.compile(r"[^\W\d_]{1,2}[$£]|[^\W\d_]+|[^\w\s.,]")

ANY = -1
"""The currencies of a price that names none."""


@lru_cache(maxsize=4096)
def currencies(price: object) -> int:
    """A bit for each currency that a price may be in: "$59" may be in several, and "$59 CAD" in one."""
    possible = ANY
    for token in _TOKEN.findall(unicodedata.normalize("NFKC", price).casefold()) if isinstance(price, str) else ():
        possible = possible & _BITS.get(token, ANY) or possible  # of two prices, the first counts
    return possible
