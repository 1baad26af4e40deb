#include <gtest/gtest.h>

#include <string>

#include "rekeysim/core/protocols/ike/derivation.h"
#include "rekeysim/core/protocols/ike/message.h"

namespace rekeysim::core::ike {
namespace {

Bytes fromHex(const std::string& digits) {
    Bytes bytes;
    for (std::size_t at = 0; at < digits.size(); at += 2) {
        bytes.push_back(static_cast<std::uint8_t>(std::stoi(digits.substr(at, 2), nullptr, 16)));
    }
    return bytes;
}

// NIST's validation vectors for SP 800-135: SHA-256, a secret of 1,024 bits, nonces of 64, count 0.
TEST(IkeDerivation, GivesNistsPublishedValues) {
    const Prf hash = Prf::sha256;
    const KeyInputs first{
        fromHex("ed80dc79912c32a9"), fromHex("35fb6d1a3feac078"),
        fromHex(
            "42968e5d0ccc3cfc5a3e4bc1bba370cea1fae0d54c49ccba34b2bee804beeb2e9e8c57a4e01bd45102cf2433aacc6cfe"
            "c06792f363e5170e6aa6650274e906648e449d27a8f00b5b44261982c9835c748a751ec5138eaacc5e025661339538a6"
            "1bf418e454699e19c32db8d9ce5dd86b220f1e89afc5872e68be36cb1a0c8866")};
    const KeyInputs later{
        first.nonceI, first.nonceR,
        fromHex(
            "a0747f546ca1460016828843c9a5bfaff64f1beb0eaf2a7999a55790851546b93e79600e9c1fd263f10e0a6b0b3efe0c"
            "ada3e57e2352779156392d2372fe834e874d0aaecff5d1ba0dfb02b1b7848275e5f6951a57fda99d365acf3a8909139a"
            "d8714995ffc7aedd5764d36c1a6936afacfbee7ab74a44695019ee544c9b525f")};
    const Bytes seed = initialSeed(hash, first);
    EXPECT_EQ(seed, fromHex("37fde90b81d63692620f67367b62092e3efdc6a03509137d731004767ff35010"));

    // These lengths add up to the vector's 132 bytes.
    const IkeKeys keys = ikeKeys(hash, seed, first, fromHex("47c1858efc932ea4606fd05609624002"), 2, 16);
    EXPECT_EQ(
        joined({keys.d, keys.ai, keys.ar, keys.ei, keys.er, keys.pi, keys.pr}),
        fromHex(
            "63d018a08f7a29daa7d1f92cb63f45fa39bbaf5e5f1a78139613bb891e3e6bf9d0448f7c74e05b4c1a25c0b61e62c875"
            "e852f287e192d4ae536112db5197216400bd5e123470efc15f53161865fe8b19a1416518a157d651ecd2caddab6a9eae"
            "6a27a55af088218d5156edaa9789f934d9836ed43edffda553822202ff9f7d4860ca72e0"));
    EXPECT_EQ(childKeyMaterial(hash, keys.d, {first.nonceI, first.nonceR, {}}, 48),
              fromHex("1aa75030d18185338fb509c3822481bb1cc7cd96cfcc29e110287a4ea2798be3455edb260ab8b3d503cfbd"
                      "24f36833ff"));
    EXPECT_EQ(childKeyMaterial(hash, keys.d, later, 48),
              fromHex("c4bcf3b4f6cd8e1801700e4b0ce435e3688fffd3f8e8523e8099de77689b1600c1272e6bf908624df0742b"
                      "c95843e3e8"));
    EXPECT_EQ(rekeyedSeed(hash, keys.d, later),
              fromHex("42a6415f55def1a764aa3265a0ab43e3702d7d6d36a0bf2f19952816d6209a3a"));
}

// The formulas of RFC 9370 section 2.2.4 and RFC 9242 section 3.3.2, worked out with Python's hmac.
TEST(IkeDerivation, PutsFurtherSecretsAfterTheNonces) {
    const Bytes key(32, 1);
    const KeyInputs inputs{Bytes(32, 2), Bytes(32, 3), Bytes(32, 4), Bytes(32, 5)};
    EXPECT_EQ(rekeyedSeed(Prf::sha256, key, inputs),
              fromHex("208c3ff9cf695c2ca2a6b4af13a222a518be98015bc8324f0230c245e83865b4"));
    EXPECT_EQ(childKeyMaterial(Prf::sha256, key, inputs, 32),
              fromHex("dcc57af6a266a99b177d3421641d00a83ef30e1f768c8945acab2ca81b4338bd"));
    EXPECT_EQ(nextIntAuth(Prf::sha256, key, Bytes(32, 4), Bytes(32, 5)),
              fromHex("b11c7b8f32f7cd7875910bc86c8df9190c8fc5cd5cb743198e170571289765bd"));
}

// RFC 9242 section 3.3.2: both lengths leave out the IV, the padding and the checksum.
TEST(IkeDerivation, IntAuthCoversTheHeadersAndThePlainPayloads) {
    const Message request{
        1, 2, Exchange::intermediate, true, false, 1, {{PayloadType::keyExchange, {0, 36, 0, 0, 9}}}};
    EXPECT_EQ(request.intAuthOctets(),
              joined({fromHex("00000000000000010000000000000002"), fromHex("2e202b080000000100000029"),
                      fromHex("2200000d"), fromHex("000000090024000009")}));
}

// From the log of two strongSwan 5.9.8 daemons with aes256gcm16-prfsha256-ecp256 and a mandatory PPK.
TEST(IkeDerivation, MixesAPpkAsStrongSwanDoes) {
    const Prf hash = Prf::sha256;
    const KeyInputs inputs{fromHex("916583a24a4b557847d6ad5cf8b5602b735c8afdfafda555698d23684094d220"),
                           fromHex("9deb74c88af6da2853fdfad249f36d8b9aa0a19fde508d619a2f92efb7819b67"),
                           fromHex("51814cb6d96e3430f17647972b81dd4826a2b6786bd6583078bc1808ea85096c")};
    const IkeKeys plain =
        ikeKeys(hash, initialSeed(hash, inputs), inputs, fromHex("55f63240272a8b4efd29393f75737227"), 0, 36);
    EXPECT_EQ(plain.er, fromHex("dcc52b244f58e3c0d2f8f5b6d146efdb57ad46bbd4222a9bdead7654c8ed38ff34e4bec5"));

    const IkeKeys mixed =
        withPpk(hash, plain, fromHex("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"));
    EXPECT_EQ(mixed.er, plain.er);
    EXPECT_EQ(mixed.d, fromHex("aaee4fd8628084129752506cc1a3784b19a931c18dbdb100b5b99a750f549744"));
    EXPECT_EQ(mixed.pi, fromHex("1c5d21ecc96629287a1afb66599819e24f5bcae52fbac6b07f3f227b91088b61"));
    EXPECT_EQ(mixed.pr, fromHex("9b6a6e6afd08497c63755a3ec6b12a6da4781d92d75097d1fd00ed4a0c44fb3d"));
    EXPECT_EQ(
        childKeyMaterial(hash, mixed.d, {inputs.nonceI, inputs.nonceR, {}}, 72),
        fromHex(
            "b9f278eec1734520f6a0908673bfe6828e017a2ac9e96de2301a904e21caeacd32edeb01423764d954f51e9eb0ef118c"
            "a2390b0b336b53cdc51100205e4728b8b0f7ae5966ff1bc0"));
}

// From the same log.
TEST(IkeDerivation, AuthenticatesAsStrongSwanDoes) {
    const std::string secret = "a pre-shared key";
    const Bytes signedOctets = fromHex(
        "55f63240272a8b4e00000000000000002120220800000000000000f82200002800000024010100030300000c01000014"
        "800e0100030000080200000500000008040000132800004800130000a935cd4eaaa26a941bc9a50b37adda8ab4bef6d7"
        "9d56097958839283952e41fa427030a40a4611315cc92857e9e7a8c8a23e2bc249b73e70b34626a3f3cb073329000024"
        "916583a24a4b557847d6ad5cf8b5602b735c8afdfafda555698d23684094d2202900001c00004004a05e4159024f2867"
        "4ffb7b229d5ef98bb667a6ac2900001c000040057299c751ddf1e3d055fd60332f38e113d9bca7162900000800004016"
        "00000008000040339deb74c88af6da2853fdfad249f36d8b9aa0a19fde508d619a2f92efb7819b67061bcc07c3f34e68"
        "6e1612b099936b8b905dc6bb5f896b8c5824afd0a8eadfb7");
    EXPECT_EQ(sharedKeyAuth(Prf::sha256, Bytes(secret.begin(), secret.end()), signedOctets),
              fromHex("b2edb809224cff048d51aff56a8a7489c3233da40f9860c32cbf52d946b74cc1"));
}

}  // namespace
}  // namespace rekeysim::core::ike
