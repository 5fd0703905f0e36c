"""This side's openssl.cnf is obeyed, and named when it is in the way."""

import os

import pytest

from harness import MILLIONAIRES, finish, wavegate


@pytest.fixture
def configured(write):
    """The options of a process whose openssl.cnf has one setting."""

    def options(setting):
        section = "algorithms" if setting.startswith("default_properties") else "tls"
        text = f"""openssl_conf = start
            [start]
            ssl_conf = ssl
            alg_section = algorithms
            [ssl]
            system_default = tls
            [tls]
            MinProtocol = TLSv1.2
            [algorithms]
            [{section}]
            {setting}
            """
        return {"env": {**os.environ, "OPENSSL_CONF": str(write(text))}}

    return options


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("MaxProtocol = TLSv1.2", "TLS 1.3"),
        ("Protocol = ALL, -TLSv1.3", "TLS 1.3"),
        ("Ciphersuites = TLS_AES_128_CCM_SHA256", "TLS 1.3"),
        ("SignatureAlgorithms = ECDSA+SHA256:rsa_pss_rsae_sha256", "Ed25519"),
        ("ClientSignatureAlgorithms = ECDSA+SHA256", "Ed25519"),
        ("CipherString = DEFAULT:@SECLEVEL=4", "Ed25519"),
        ("default_properties = fips=yes", "Ed25519"),
    ],
)
def test_the_cause_is_named(setting, cause, configured, party, inputs, tmp_path):
    options = configured(setting)
    for ended in (
        wavegate("keygen", "-o", tmp_path / "key", **options),
        wavegate("run", "--local", MILLIONAIRES, *inputs(1, 2), **options),
        finish(party("alice", MILLIONAIRES, 1, **options)),
        finish(party("bob", MILLIONAIRES, 2, **options)),
    ):
        line = ended.error(4)
        assert cause in line
        assert options["env"]["OPENSSL_CONF"] in line
    assert not (tmp_path / "key").exists()


@pytest.mark.parametrize(
    "setting",
    [
        "Ciphersuites = TLS_AES_256_GCM_SHA384",
        "SignatureAlgorithms = ECDSA+SHA256:ed25519",
        "Groups = P-384",
        "CipherString = DEFAULT:@SECLEVEL=3",
    ],
)
def test_a_strict_side_meets_a_usual_one(setting, configured, party):
    alice = party("alice", MILLIONAIRES, 1, **configured(setting))
    assert finish(party("bob", MILLIONAIRES, 2)).out == "true\n"
    assert finish(alice).out == "false\n"


def test_a_cipher_that_is_forbidden_is_not_used(configured, party):
    party("alice", MILLIONAIRES, 1, **configured("Ciphersuites = TLS_AES_256_GCM_SHA384"))
    bob = party("bob", MILLIONAIRES, 2, **configured("Ciphersuites = TLS_AES_128_GCM_SHA256"))
    assert "openssl.cnf allow no cipher" in finish(bob).error(3)
