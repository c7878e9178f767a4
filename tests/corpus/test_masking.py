"""What is masked in a text, and what is left."""

import base64
import random
import string

import pandas as pd
import pytest

from casekit.corpus.masking import mask


def drawn(length, alphabet=string.ascii_letters + string.digits, seed=0):
    """Keys are made at run time, so that no scanner finds one in this file."""
    return "".join(random.Random(seed).choices(alphabet, k=length))


@pytest.mark.parametrize(
    ("private", "kind"),
    [
        *[(n, "phone") for n in ("(808) 555-0100", "808.555.0100", "1-808-555-0100", "8085550100", "555-0100")],
        *[(n, "phone") for n in ("+44 20 7946 0958", "020 7946 0958", "+1 (808) 555-0100")],
        *[(n, "phone") for n in ("06-12345678", "079 123 45 67", "612 345 678", "6123 4567", "(02) 5550 1234")],
        *[(n, "phone") for n in ("138 0013 8000", "0044 20 7946 0958", "０９０－１２３４－５６７８", "20 12 34 56")],
        *[(n, "phone") for n in ("030 1234 5678 90", "98765 43210", "8 (495) 123-45-67", "(11) 91234-5678")],
        *[(n, "phone") for n in ("06.12.34.56.78", "0171/1234567", "91 234 56 78", "٠٥٠١٢٣٤٥٦٧")],
        *[(n, "iban") for n in ("DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432", "NL91 ABNA 0417 1643 00")],
        *[(n, "iban") for n in ("FR14 2004 1010 0505 0001 3M02 606", "no93 8601 1117 947")],
        *[(n, "card") for n in ("4111 1111 1111 1111", "4111-1111-1111-1111", "378282246310005")],
        *[(n, "ssn") for n in ("078-05-1120", "078 05 1120", "078051120")],
        ("a.o'b+c@mail.example.org", "email"),
        *[(n, "ssn") for n in ("QQ 12 34 56 C", "QQ123456C", "19610703-1234", "610703-1234", "131052-308T")],
        *[(n, "ssn") for n in ("RSSMRA85T10A562S", "12345678Z", "X1234567L", "65 170839 J 003", "85.07.30-033.61")],
        *[(n, "ssn") for n in ("1 85 05 78 006 084 36", "070361-1234")],
        *[(n, "ip") for n in ("203.0.113.7", "10.0.0.1", "192.168.100.200")],
    ],
)
def test_private_numbers_and_addresses_are_masked(private, kind):
    assert mask(pd.Series([f"{private},{private} or x:{private}."]))[0] == f"[{kind}],[{kind}] or x:[{kind}]."


def test_masking_leaves_addresses_dates_and_sums():
    texts = pd.Series(["44-100 Kahinani Pl 96744", "on 2024-03-15 or 03/15/2024 at 10:30", "$1,250,000.00", ""])
    more = ["2019-2020", "in 2019, 2020 and 2021", "15.03.2024 10:30", "01.02.24 1400", "2301-2305 Main St", "20240315"]
    more += ["12 14 16 18 Elm", "open 0800-1700", "96744-1234", "12 500 000 €", "1. 2. 2024", "01.02.-15.03.2024"]
    texts = pd.concat(
        [texts, pd.Series([*more, "２０２４年３月１５日", "2024-03-15 2024-03-16", "US20 EAST ROAD 12345"])]
    )

    assert mask(texts).tolist() == texts.tolist()


@pytest.mark.parametrize(
    "text",
    [
        *("my password is {}", "My password is {}, and it fails", "Password: {}", "pwd={}", '{{"password": "{}"}}'),
        *("the password for the portal is {}.", "my password was '{}' until then"),
        *("https://example.org/reset?user=7&token={}", "see example.org/a#access_token={}.", "ftp://kim:{}@host/a"),
    ],
)
@pytest.mark.parametrize("secret", ["hunter2", "sunshine", "Tr0ub4dor!3", "correct-horse"])
def test_a_password_or_a_token_is_masked(text, secret):
    [masked] = mask(pd.Series([text.format(secret)]))
    assert "[secret]" in masked and secret[:5] not in masked and secret[-3:] not in masked


def test_other_credentials_are_masked():
    texts = [
        "my PIN is 4821",
        "Mein Passwort ist Sommer24",
        "from 2001:db8::8a2e:370:7334.",
        "/a?t=9f8e7d6c5b4a39281706",
    ]
    masked = ["my PIN is [secret]", "Mein Passwort ist [secret]", "from [ip].", "/a?t=[secret]"]
    assert mask(pd.Series(texts)).tolist() == masked


@pytest.mark.parametrize(
    "text",
    [
        *("Password:\r\nBlue42sky", "password - Blue42sky", "the wifi password's Blue42sky", "key safe code is 4821"),
        *("token: aB3dE5gH7jK9mN1p", "I used ghp_aBcDeFgHiJkLmNoPqRs", "https://h.example/aB3dE5gH7jK9mN1pQ3sT5vX7"),
    ],
)
def test_a_credential_at_the_end_is_masked(text):
    assert mask(pd.Series([text]))[0].endswith("[secret]")


def test_talk_of_passwords_versions_and_links_survives():
    texts = ["my password is not working", "The password is incorrect.", "password was changed", "password reset"]
    texts += ["my pin is blocked", "Mein Passwort ist abgelaufen", "I need a password to log in", "passwords: how?"]
    texts += ["version 10.2.1.6", "section 1.2.3.4", "at 10:30:45", "std::add::face", "example.org/a?page=2&lang=en"]
    assert mask(pd.Series(texts)).tolist() == texts


@pytest.mark.parametrize(
    "text",
    [
        *("DB_PASSWORD={}", "export OPENAI_API_KEY={} and run", '{{"user":"kim","newPassword":"{}","age":3}}'),
        *("PGPASSWORD='{} and more' psql", "smtp_pass: {}", "spring.datasource.secret = {}", "DB_HOST=a\nDB_PASS={}"),
        *(r'"{{\"oldPassword\":\"{}\"}}"', "<wsse:Password>{}</wsse:Password>", "'db_password' => '{}',"),
        *("curl -X GET -u kim:{} example.org", "sort_key=a,AWS_SECRET_ACCESS_KEY={}", 'env["GH_AUTH_TOKEN"] = "{}"'),
    ],
)
@pytest.mark.parametrize("secret", ["hunter2", "sunshine", "Tr0ub4dor!3", "correct-horse", "changed"])
def test_a_secret_setting_is_masked_whatever_it_holds(text, secret):
    [masked] = mask(pd.Series([text.format(secret)]))
    assert "[secret]" in masked and secret[:5] not in masked and secret[-3:] not in masked
    assert mask(pd.Series([masked]))[0] == masked


@pytest.mark.parametrize(
    ("lead", "secret"),
    [
        ("Authorization: Basic ", base64.b64encode(b"kim:sun").decode()),
        ('{"Proxy-Authorization": "basic ', base64.b64encode(b"user:pass").decode()),
        ("Authorization: Bearer ", drawn(20, string.ascii_letters)),
        ("DB_PASSWORD_PROD=", "hunter2"),
        ("SENTRY_TOKEN=", drawn(32, "0123456789abcdef")),
        ("Cookie: JSESSIONID=", drawn(32, "0123456789ABCDEF")),
        ("I used ", "glpat" + "-" + drawn(20)),
        ("トークンは", "hf" + "_" + drawn(34, string.ascii_letters)),
        ("I used ", "github" + "_pat_" + drawn(22) + "_" + drawn(59)),
        ("I used ", "SG" + "." + drawn(22) + "." + drawn(43)),
    ],
    ids=lambda value: value[:4],
)
def test_a_header_or_a_token_is_masked_whole(lead, secret):
    assert mask(pd.Series([f"{lead}{secret} and got 401"]))[0] == f"{lead}[secret] and got 401"


def test_nearly_every_key_of_an_unknown_issuer_is_masked():
    keys = pd.Series([f"I used {drawn(40, seed=seed)}." for seed in range(1000)])
    assert (mask(keys) == "I used [secret].").mean() > 0.98


@pytest.mark.parametrize("kind", ["", "RSA ", "OPENSSH ", "ENCRYPTED "])
@pytest.mark.parametrize("newline", ["\n", "\r\n", r"\n", " ", "\n> "])
@pytest.mark.parametrize("is_whole", [True, False])
def test_a_private_key_is_masked_from_its_first_line_to_its_last(kind, newline, is_whole):
    first, last = (f"-----{word} {kind}PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
    lines = [first, drawn(64), "A" * 64, drawn(30) + "+/" + drawn(32), *(["Qg==", last] if is_whole else [])]
    assert mask(pd.Series([f"It is {newline.join(lines)} and fails"]))[0] == "It is [secret] and fails"


def test_codes_and_innocent_settings_survive():
    texts = ["error 0x80070005.", "(0xC0000005)", "under 8471.30.0100,", "8471.30.01.00", "Windows 10.0.19045.3803"]
    texts += ["node 59357999-b4fb-45cd-8111-59277caf14b7", "since (2025.10.28)", "(28.10.2025)", "(2025-10-28)"]
    texts += ["PASSWORD_MIN_LENGTH=12", "passwordPolicy: strict", "sort_key=name", "DB_PASSWORD=\nDB_HOST=db"]
    texts += ['"newPassword": null', "my secret: garlic", "Secretary: Jones", "prior authorization: denied"]
    texts += ["Authorization: Basic plan", "org/example/io/Base64EncodedStreamReaderFactory", "bypass=yes"]
    assert mask(pd.Series(texts)).tolist() == texts


def test_a_phone_number_beside_a_code_or_shaped_like_one_is_masked():
    texts = ["0x80070005 808-555-0100", "0475.12.34.56", "+32 4751.23.45", "(02) 9876.54.32", "030/1234.56.78"]
    assert mask(pd.Series(texts)).tolist() == ["0x80070005 [phone]", *["[phone]"] * 4]
