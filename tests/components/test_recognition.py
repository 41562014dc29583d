"""A library is named only for a file that carries its code."""

import pytest

from tests.support import pe
from tests.support.binaries import read
from tests.support.components import SYSTEMS, ZLIB_MESSAGES, build, components_in, labels_in, webp
from tests.support.downloads import macos_wheels, windows_wheels
from tests.support.elf import library

OPENSSL_MESSAGES = ["OpenSSL RSA method", "OpenSSL EC algorithm"]
JPEG_MESSAGES = ["Virtual array controller messed up", "Bogus Huffman table definition"]


def test_a_caller_with_the_headers_version_carries_nothing(tmp_path):
    text = ["OpenSSL 3.0.9 30 May 2023", "libpng version 1.6.40", "1.2.13"]
    caller = library(tmp_path / "libwebp.so", calls=["WebPGetInfo", "OSSL_PROVIDER_load"], text=text)
    assert labels_in(read(caller)) == []


@pytest.mark.parametrize("arch", ["x86_64", "aarch64"])
@pytest.mark.parametrize("system", SYSTEMS)
def test_a_stripped_static_copy_is_known_by_its_messages(tmp_path, system, arch):
    text = ", ".join(f'"{one}\\n"' for one in [*OPENSSL_MESSAGES, "OpenSSL 1.1.1w  11 Sep 2023"])
    (found,) = components_in(read(build(tmp_path, f"API const char *texts[] = {{{text}}};", system, arch)))
    assert (found.label, found.linked) == ("openssl 1.1.1w", "static")


@pytest.mark.parametrize("text", [OPENSSL_MESSAGES[:1], [f"no {one} here" for one in OPENSSL_MESSAGES]])
def test_one_message_or_a_part_of_a_string_is_not_enough(tmp_path, text):
    assert labels_in(read(library(tmp_path / "ext.so", text=text))) == []


def test_messages_prove_nothing_in_a_file_that_links_the_library(tmp_path):
    assert labels_in(read(library(tmp_path / "ext.so", text=OPENSSL_MESSAGES, links=["libcrypto.so.3"]))) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ([*ZLIB_MESSAGES, " inflate 1.3.1 Copyright 1995-2024 Mark Adler ", "1.3.1.zlib-ng"], ["zlib-ng"]),
        ([*ZLIB_MESSAGES, "1.3.1", "/registry/zlib-rs-0.6.3/src/inflate.rs"], ["zlib-rs 0.6.3"]),
        (ZLIB_MESSAGES, []),
        ([*OPENSSL_MESSAGES, "LibreSSL 3.8.2"], ["libressl 3.8.2"]),
        ([*JPEG_MESSAGES, "mozjpeg version 4.1.5 (build 20240101)"], ["mozjpeg 4.1.5"]),
    ],
)
def test_a_fork_is_not_taken_for_its_original(tmp_path, text, expected):
    assert labels_in(read(library(tmp_path / "ext.so", text=text))) == expected


def test_the_version_function_alone_counts_only_in_a_file_with_the_librarys_name(tmp_path):
    source = "int BrotliDecoderVersion(void) { return 0x1001000; }"
    assert labels_in(read(library(tmp_path / "libbrotlidec.so.1", source=source))) == ["brotli 1.1.0"]
    assert labels_in(read(library(tmp_path / "port.so", source=source))) == []


@pytest.mark.parametrize(
    ("name", "defines", "linked"),
    [
        ("libwebp-8b6d8948.so.7.1.7", [], "bundled"),
        ("libwebp.4a54d2c8.so.4", [], "bundled"),
        ("libwebp-maps-8b6d8948.so.7", [], "bundled"),
        ("libwebp-java.so", ["Java_a_B_f"], "static"),
        ("libimaging.so", [], "static"),
    ],
)
def test_the_files_name_says_how_it_is_linked(tmp_path, name, defines, linked):
    (found,) = components_in(read(library(tmp_path / name, source=webp(0x10301), defines=defines)))
    assert found.linked == linked


def test_a_dll_does_not_carry_what_it_forwards_or_has_a_stub_for(tmp_path):
    forwarder = pe.dll(tmp_path / "webp.dll", forwards={"WebPGetInfo": "real.WebPGetInfo"}, imports={"real.dll": ["f"]})
    pe.dll(tmp_path / "real.dll", defines=["WebPGetInfo"])
    imports = tmp_path / "real.lib"
    build(tmp_path, "API int WebPGetInfo(void) { return 1; }", "windows", name="real.dll")
    source = "int WebPGetInfo(void); __declspec(dllexport) int f(void) { return WebPGetInfo() + 1; }"
    caller = build(tmp_path, source, "windows", exported=False, name="caller.dll", flags=[imports])
    assert labels_in(read(forwarder), read(caller)) == []


def test_the_licence_of_ffmpeg_is_that_of_its_build(tmp_path):
    def licence(text):
        path = library(tmp_path / "libavcodec.so", defines=["avcodec_configuration"], text=[text])
        return components_in(read(path))[0].licence

    assert licence("libavcodec license: GPL version 2 or later") == "GPL-2.0-or-later"
    assert licence("libavcodec license: LGPL version 2.1 or later") == "LGPL-2.1-or-later"
    assert licence("libavcodec license: nonfree and unredistributable") is None


def test_real_wheels():
    found = labels_in(*map(read, macos_wheels().glob("*/.dylibs/*.dylib")))
    assert {"libwebp 1.4.0", "freetype 2.13.2", "libpng 1.6.44", "libtiff 4.6.0", "proj 9.5.1"} <= set(found)
    assert "openblas" in labels_in(*map(read, windows_wheels().glob("numpy.libs/*.dll")))
