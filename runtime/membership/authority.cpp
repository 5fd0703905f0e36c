#include "runtime/membership/authority.h"

#include "runtime/crypto/random.h"
#include "runtime/device/cpu/thread_pool.h"
#include "runtime/pairings/bls.h"
#include "runtime/support/core_dumps.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"
#include "runtime/support/hex.h"
#include "runtime/support/machine.h"

#include <sys/stat.h>
#include <unistd.h>

namespace wavegate::membership {
namespace {

namespace fs = std::filesystem;

/// 128 bits beyond the group's order, so that it is as good as uniform modulo that.
constexpr size_t kAuthorityScalarBytes = 48;

void draw(std::span<uint8_t> bytes) { crypto::fillRandom(as_writable_bytes(bytes)); }

void makePrivateFolder(const fs::path &folder) {
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    refuseToWrite(folder, errno);
  syncFolder(folder.parent_path());
}

/// Saving would refuse it too, but only after the authority has changed its records.
void requireNew(const fs::path &output) {
  if (!output.has_filename())
    fail(Fault::Usage, "'{}' is not the name of a file", output.string());
  if (std::error_code absent; exists(symlink_status(output, absent)))
    fail(Fault::Usage, "{} exists, and is never written over", output.string());
  if (access((output.parent_path() / ".").c_str(), W_OK) != 0)
    refuseToWrite(output, errno);
}

constexpr size_t kIdDigits = 2 * sizeof(CredentialId);

bool isCredentialId(std::string_view text) {
  return text.size() == kIdDigits &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

} // namespace

Authority Authority::create(const fs::path &folder) {
  if (std::error_code absent; exists(folder, absent) && !(is_directory(folder) && is_empty(folder)))
    fail(Fault::Usage, "{} exists, and an authority needs a new or an empty folder",
         folder.string());
  forbidCoreDumps();
  makePrivateFolder(folder);
  fs::permissions(folder, fs::perms::owner_all);
  for (const char *name : {"issued", "revoked"})
    makePrivateFolder(folder / name);
  SecretVector<uint8_t> scalar(kAuthorityScalarBytes);
  SecretVector<uint8_t> seed(kSeedBytes);
  draw(scalar);
  draw(seed);
  SignedWriter file("authority", seed);
  file.addBytes("scalar", scalar);
  file.addBytes("seed", seed);
  file.save(folder / "secrets");
  return Authority(folder);
}

Authority::Authority(fs::path folder)
    : folder_(std::move(folder)), scalar_(kAuthorityScalarBytes), seed_(kSeedBytes) {
  if (std::error_code absent; !exists(folder_ / "secrets", absent))
    fail(Fault::Input, "{} is no authority's folder; 'wavegate authority init' makes one",
         folder_.string());
  for (const char *name : {"issued", "revoked"})
    if (std::error_code absent; !is_directory(folder_ / name, absent))
      fail(Fault::Input, "the folder {} is missing; restore it or, if it was empty, make it again",
           (folder_ / name).string());
  SignedReader file = SignedReader::open("authority", folder_ / "secrets");
  name_ = hexOf(as_bytes(std::span(file.authority())));
  file.takeBytes("scalar", scalar_);
  file.takeBytes("seed", seed_);
  file.expectEnd();
}

std::string Authority::issue(const Terms &terms, const fs::path &output) const {
  checkRole(terms.role);
  requireNew(output);
  Credential credential{.role = terms.role, .revoked = revoked()};
  draw(credential.id);
  SignedWriter record("record", seed_);
  record.add("role", terms.role);
  device::cpu::ThreadPool pool(usableCores());
  for (Period period = terms.first; period < terms.first + terms.months; ++period) {
    std::vector<Badge> &badges = credential.badges[period];
    badges.resize(terms.pseudonyms);
    record.add("month", formatPeriod(period));
    for (Badge &badge : badges) {
      draw(badge.pseudonym);
      record.addBytes("pseudonym", badge.pseudonym);
    }
    pool.run(badges.size(), pool.size(), [&](unsigned, uint32_t index) {
      Badge &badge = badges[index];
      badge.asClient = pointOf(true, badge.pseudonym, period, terms.role, scalar_);
      badge.asServer = pointOf(false, badge.pseudonym, period, terms.role, scalar_);
    });
  }
  // The record comes first, since a credential without one could not be revoked.
  std::string id = hexOf(as_bytes(std::span(credential.id)));
  record.save(folder_ / "issued" / id);
  SignedWriter file("credential", seed_);
  credential.write(file);
  file.save(output);
  return id;
}

std::string Authority::idOf(const std::string &credential) const {
  std::error_code absent;
  std::string id = credential;
  if (is_regular_file(fs::path(credential), absent)) {
    const Credential read = Credential::read(SignedReader::open("credential", credential));
    // Anybody can sign a file that has another member's id.
    if (hexOf(as_bytes(std::span(read.authority))) == name_)
      id = hexOf(as_bytes(std::span(read.id)));
  }
  if (!isCredentialId(id) || !is_regular_file(folder_ / "issued" / id, absent))
    fail(Fault::Input, "{} is neither the file nor the id of a credential from {}", credential,
         folder_.string());
  return id;
}

void Authority::revoke(std::span<const std::string> credentials, const fs::path &output) const {
  requireNew(output);
  std::vector<std::string> ids;
  ids.reserve(credentials.size());
  for (const std::string &credential : credentials)
    ids.push_back(idOf(credential));
  for (const std::string &id : ids)
    std::ignore = createFile({folder_ / "revoked" / id, "", FileContents::Readers::Owner});
  SignedWriter list("revocation", seed_);
  writeRevoked(revoked(), list);
  list.save(output);
}

/// Those of months long past are left out, so that the list does not grow for ever.
std::set<Pseudonym> Authority::revoked() const {
  const std::string oldest = formatPeriod(periodAt(std::time(nullptr)) - 1);
  std::set<Pseudonym> pseudonyms;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder_ / "revoked")) {
    const std::string id = entry.path().filename().string().substr(0, kIdDigits);
    if (!isCredentialId(id))
      continue;
    SignedReader record = SignedReader::open("record", folder_ / "issued" / id);
    std::ignore = record.take("role");
    while (record.isAt("month")) {
      const bool isKept = record.take("month") >= oldest;
      for (Pseudonym pseudonym; record.isAt("pseudonym");) {
        record.takeBytes("pseudonym", pseudonym);
        if (isKept)
          pseudonyms.insert(pseudonym);
      }
    }
    record.expectEnd();
  }
  return pseudonyms;
}

} // namespace wavegate::membership
