#include "crypto.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <stdexcept>

#include "text.hpp"

namespace roster_emulator {
namespace {

using certificate_pointer = std::shared_ptr<X509>;
constexpr long day = 24L * 60 * 60;

void require(bool done, const std::string& what) {
  if (!done) throw std::runtime_error{"cannot " + what};
}

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

key_pointer own_key(EVP_PKEY* key) {
  require(key != nullptr, "make or read a key");
  return {key, EVP_PKEY_free};
}

key_pointer make_ec_key() {
  return own_key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
}

template <class Write>
std::string written_by(Write write) {
  const std::shared_ptr<BIO> memory{BIO_new(BIO_s_mem()), BIO_free};
  require(write(memory.get()) == 1, "write PEM");
  std::string text(BIO_ctrl_pending(memory.get()), '\0');
  BIO_read(memory.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

/// Self-signed if `issuer` is null.
certificate_pointer make_certificate(const char* name, EVP_PKEY* key, X509* issuer,
                                     EVP_PKEY* issuer_key, long days, string_map extensions) {
  static std::atomic<long> serial{1};
  certificate_pointer owner{X509_new(), X509_free};
  X509* made = owner.get();
  if (!issuer) issuer = made;
  X509_set_version(made, 2);
  ASN1_INTEGER_set(X509_get_serialNumber(made), serial++);
  X509_gmtime_adj(X509_getm_notBefore(made), -2 * day);
  X509_gmtime_adj(X509_getm_notAfter(made), days * day);
  X509_set_pubkey(made, key);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC, bytes_of(name), -1,
                             -1, 0);
  X509_set_issuer_name(made, X509_get_subject_name(issuer));
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, made, nullptr, nullptr, 0);
  extensions["subjectKeyIdentifier"] = "hash";
  if (issuer != made) extensions["authorityKeyIdentifier"] = "keyid";
  for (const auto& [field, value] : extensions) {
    const std::shared_ptr<X509_EXTENSION> extension{
        X509V3_EXT_nconf(nullptr, &context, field.c_str(), value.c_str()), X509_EXTENSION_free};
    require(extension && X509_add_ext(made, extension.get(), -1) == 1, "add " + field);
  }
  require(X509_sign(made, issuer_key, EVP_sha256()) > 0, "sign a certificate");
  return owner;
}

certificate_pointer make_root(const char* name, EVP_PKEY* key) {
  return make_certificate(
      name, key, nullptr, key, 30,
      {{"basicConstraints", "critical,CA:TRUE"}, {"keyUsage", "critical,keyCertSign"}});
}

}  // namespace

key_pointer make_rsa_key() {
  return own_key(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{2048}));
}

key_pointer read_key(const std::string& pem) {
  const std::shared_ptr<BIO> memory{BIO_new_mem_buf(pem.c_str(), -1), BIO_free};
  const auto read =
      pem.find("PRIVATE KEY") == std::string::npos ? PEM_read_bio_PUBKEY : PEM_read_bio_PrivateKey;
  auto* key = read(memory.get(), nullptr, nullptr, nullptr);
  ERR_clear_error();
  return own_key(key);
}

std::string private_pem(const key_pointer& key) {
  return written_by([&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

bool verify_rs256(const key_pointer& key, std::string_view text, std::string_view signature) {
  const std::shared_ptr<EVP_MD_CTX> context{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  const bool good =
      EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1 &&
      EVP_DigestVerify(context.get(), bytes_of(signature), signature.size(), bytes_of(text),
                       text.size()) == 1;
  ERR_clear_error();
  return good;
}

std::string sha256(std::string_view bytes) {
  std::string digest(32, '\0');
  EVP_Digest(bytes.data(), bytes.size(), reinterpret_cast<unsigned char*>(digest.data()), nullptr,
             EVP_sha256(), nullptr);
  return digest;
}

authority::authority()
    : key_{make_ec_key()}, certificate_{make_root("roster emulator CA", key_.get())} {
  const auto pem =
      written_by([&](BIO* out) { return PEM_write_bio_X509(out, certificate_.get()); });
  const char* folder = std::getenv("TMPDIR");
  file_ = std::string{folder && *folder ? folder : "/tmp"} + "/roster-emulator-ca-XXXXXX";
  const int descriptor = ::mkstemp(file_.data());
  require(descriptor >= 0, "create " + file_);
  const auto written = ::write(descriptor, pem.data(), pem.size());
  ::close(descriptor);
  require(written == static_cast<ssize_t>(pem.size()), "write " + file_);
}

authority::~authority() {
  ::unlink(file_.c_str());
}

void authority::certify(SSL_CTX* context, const std::string& kind) const {
  require(contains({"good", "wrong_host", "expired", "untrusted"}, kind),
          "make a certificate of kind '" + kind + "'");
  const bool trusted = kind != "untrusted";
  const auto signer = trusted ? key_ : make_ec_key();
  const auto issuer = trusted ? certificate_ : make_root("unknown CA", signer.get());
  const auto key = make_ec_key();
  const char* names = kind == "wrong_host" ? "DNS:other.invalid" : "DNS:localhost,IP:127.0.0.1";
  const auto leaf = make_certificate(
      "roster emulator", key.get(), issuer.get(), signer.get(), kind == "expired" ? -1 : 30,
      {{"subjectAltName", names}, {"extendedKeyUsage", "serverAuth"}});
  require(SSL_CTX_use_certificate(context, leaf.get()) == 1 &&
              SSL_CTX_use_PrivateKey(context, key.get()) == 1,
          "use a certificate");
}

}  // namespace roster_emulator
