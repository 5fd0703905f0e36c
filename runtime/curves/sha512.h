// SHA-512 (FIPS 180-4), and RFC 9380's expand_message_xmd on it. No library has them for a GPU.
#pragma once

#include "runtime/curves/natural.h"

namespace wavegate::curves {

struct Sha512 {
  static constexpr unsigned kBytes = 64;
  static constexpr unsigned kBlockBytes = 128;

  /// The hash of `length` bytes, which `byteAt` gives. A buffer for them would lie in a GPU's local
  /// memory, which cannot be wiped.
  template <typename ByteAt>
  WAVEGATE_PORTABLE static Sha512 of(uint32_t length, const ByteAt &byteAt) {
    constexpr unsigned kLeastPadding = 17;
    Sha512 hash{{0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
                 0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179}};
    WAVEGATE_ROLLED
    for (uint32_t at = 0; at < length + kLeastPadding;) {
      uint64_t block[16] = {};
      WAVEGATE_ROLLED
      for (unsigned filled = 0; filled < 16; ++filled) {
        uint64_t word = 0;
        WAVEGATE_ROLLED
        for (unsigned i = 0; i < 8; ++i, ++at)
          word = word << 8 | (at < length ? byteAt(at) : at == length ? 0x80 : 0);
        shiftIn(block, word);
      }
      if (at >= length + kLeastPadding)
        block[15] = uint64_t{length} * 8;
      hash.compress(block);
    }
    return hash;
  }

  WAVEGATE_PORTABLE uint8_t operator[](unsigned index) const {
    return static_cast<uint8_t>(pick(words, index / 8) >> (56 - index % 8 * 8));
  }

  uint64_t words[8];

private:
  template <unsigned Count>
  WAVEGATE_PORTABLE static void shiftIn(uint64_t (&window)[Count], uint64_t last) {
    WAVEGATE_UNROLLED
    for (unsigned i = 1; i < Count; ++i)
      window[i - 1] = window[i];
    window[Count - 1] = last;
  }

  WAVEGATE_PORTABLE static uint64_t turned(uint64_t word, unsigned bits) {
    return word >> bits | word << (64 - bits);
  }

  WAVEGATE_PORTABLE void compress(uint64_t (&w)[16]) {
    static constexpr uint64_t kRounds[] = {
        0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc,
        0x3956c25bf348b538, 0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118,
        0xd807aa98a3030242, 0x12835b0145706fbe, 0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2,
        0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235, 0xc19bf174cf692694,
        0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
        0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5,
        0x983e5152ee66dfab, 0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4,
        0xc6e00bf33da88fc2, 0xd5a79147930aa725, 0x06ca6351e003826f, 0x142929670a0e6e70,
        0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed, 0x53380d139d95b3df,
        0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
        0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30,
        0xd192e819d6ef5218, 0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8,
        0x19a4c116b8d2d0c8, 0x1e376c085141ab53, 0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8,
        0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373, 0x682e6ff3d6b2b8a3,
        0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
        0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b,
        0xca273eceea26619c, 0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178,
        0x06f067aa72176fba, 0x0a637dc5a2c898a6, 0x113f9804bef90dae, 0x1b710b35131c471b,
        0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc, 0x431d67c49c100d4c,
        0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817};
    // The standard's h to a.
    uint64_t s[8];
    WAVEGATE_UNROLLED
    for (unsigned i = 0; i < 8; ++i)
      s[i] = words[7 - i];
    WAVEGATE_ROLLED
    for (unsigned first = 0; first < 80; first += 16) {
      WAVEGATE_UNROLLED
      for (unsigned i = 0; i < 16; ++i) {
        const uint64_t a = s[7];
        const uint64_t e = s[3];
        const uint64_t sum = s[0] + (turned(e, 14) ^ turned(e, 18) ^ turned(e, 41)) +
                             ((e & s[2]) ^ (~e & s[1])) + kRounds[first + i] + w[0];
        s[4] += sum;
        shiftIn(s, sum + (turned(a, 28) ^ turned(a, 34) ^ turned(a, 39)) +
                       ((a & s[6]) ^ (a & s[5]) ^ (s[6] & s[5])));
        shiftIn(w, w[0] + (turned(w[1], 1) ^ turned(w[1], 8) ^ w[1] >> 7) + w[9] +
                       (turned(w[14], 19) ^ turned(w[14], 61) ^ w[14] >> 6));
      }
    }
    WAVEGATE_UNROLLED
    for (unsigned i = 0; i < 8; ++i)
      words[i] += s[7 - i];
  }
};

struct Bytes {
  const uint8_t *data;
  uint32_t size;
};

/// Expands a message to `length` bytes, under a domain of at most 255 bytes.
class MessageExpander {
public:
  WAVEGATE_PORTABLE MessageExpander(Bytes message, Bytes domain, uint16_t length)
      : domain_(domain) {
    const uint32_t end = Sha512::kBlockBytes + message.size;
    first_ = Sha512::of(end + domain.size + 4, [&](uint32_t at) -> uint8_t {
      if (at < end)
        return at < Sha512::kBlockBytes ? 0 : message.data[at - Sha512::kBlockBytes];
      return at == end ? length >> 8 : at == end + 1 ? length : suffix(at - end - 2);
    });
  }

  /// The next 64 of those bytes.
  WAVEGATE_PORTABLE Sha512 next() {
    WAVEGATE_UNROLLED
    for (unsigned i = 0; i < 8; ++i)
      latest_.words[i] ^= first_.words[i];
    ++count_;
    latest_ = Sha512::of(Sha512::kBytes + domain_.size + 2, [&](uint32_t at) {
      return at < Sha512::kBytes ? latest_[at] : suffix(at - Sha512::kBytes);
    });
    return latest_;
  }

private:
  /// Each hash ends in its number, the domain and the domain's length.
  [[nodiscard]] WAVEGATE_PORTABLE uint8_t suffix(uint32_t at) const {
    return at == 0 ? count_ : at <= domain_.size ? domain_.data[at - 1] : domain_.size;
  }

  Bytes domain_;
  uint8_t count_ = 0;
  Sha512 first_{};
  Sha512 latest_{};
};

} // namespace wavegate::curves
