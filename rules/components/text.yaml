# Fonts, text layout and drawing. docs/components.md explains the keys.
version: 1
components:
  - name: freetype
    licence: FTL OR GPL-2.0-or-later
    cpe: freetype:freetype
    files: [freetype]
    symbols: [FT_New_Library]
    strings: [postscript-font-name, postscript-cmaps, truetype-engine]
    packages: [conda:freetype, conda:libfreetype6]
    versions:
      - {function: FT_New_Library, fields: [8, 12, 16], pattern: '^2\.\d\d?\.\d\d?$', sample: ["2.6.3", "2.6.3"]}

  - name: harfbuzz
    licence: MIT
    cpe: harfbuzz_project:harfbuzz
    files: [harfbuzz]
    symbols: [hb_shape_full]
    strings: [start reordering indic initial, end reordering indic final, start postprocess-glyphs]
    packages: [conda:harfbuzz, conda:libharfbuzz]
    versions:
      - {function: hb_version_string, sample: ["14.2.1", "14.2.1"]}
      - {function: hb_version, arguments: 3, sample: ["14.2.1", "14.2.1"]}

  - name: fribidi
    licence: LGPL-2.1-or-later
    cpe: gnu:fribidi
    files: [fribidi]
    symbols: [fribidi_mirroring_status]
    strings:
      - Written by Behdad Esfahbod and Dov Grobgeld.
      - You may redistribute copies of GNU FriBidi under
      - the terms of the GNU Lesser General Public License.
    packages: [conda:fribidi]
    versions:
      - {string: '\(GNU FriBidi\) {version}', sample: ["(GNU FriBidi) 1.0.5", "1.0.5"]}

  - name: fontconfig
    licence: MIT
    cpe: fontconfig_project:fontconfig
    files: [fontconfig]
    symbols: [FcConfigParseAndLoad]
    strings:
      - expected non-negative number at %d
      - empty cache directory name ignored
      - "complex_ features in this font: %s"
    packages: [conda:fontconfig]
    versions:
      - {function: FcGetVersion, units: [10000, 100, 1], sample: ["21101", "2.11.1"]}

  - name: cairo
    licence: LGPL-2.1-only OR MPL-1.1
    cpe: cairographics:cairo
    files: [cairo]
    symbols: [_cairo_error]
    strings:
      - the target device has been finished
      - error while writing to output stream
      - dup /FontName get exch definefont pop
    packages: [conda:cairo]
    versions:
      - {function: cairo_version_string, sample: ["1.12.18", "1.12.18"]}

  - name: pixman
    licence: MIT
    cpe: pixman:pixman
    files: [pixman]
    symbols: [pixman_image_composite32]
    strings:
      - "pixman: Disabled %s implementation"
      - The expression x1 < r1->x2 was false
      - Set a breakpoint on '_pixman_log_error' to debug
    packages: [conda:pixman]
    versions:
      - {function: pixman_version_string, sample: ["0.32.6", "0.32.6"]}

  - name: pango
    licence: LGPL-2.1-or-later
    cpe: gnome:pango
    files: [pango]
    symbols: [pango_layout_new]
    strings:
      - next_para_index >= delimiter_index
      - state->run_end != state->run_start
      - Unknown tag '%s' on line %d char %d
    packages: [conda:pango, conda:libpango]
    versions:
      - {function: pango_version_string, sample: ["1.40.1", "1.40.1"]}

  - name: graphite2
    licence: LGPL-2.1-or-later
    cpe: sil:graphite2
    files: [graphite2]
    symbols: [gr_make_seg]
    packages: [conda:graphite2]
    versions:
      - {function: gr_engine_version, arguments: 3, sample: ["1.3.9", "1.3.9"]}

  - name: libraqm
    licence: MIT
    files: [raqm]
    symbols: [raqm_layout]
    versions:
      - {function: raqm_version, arguments: 3, sample: ["0.10.5", "0.10.5"]}

  - name: libass
    licence: ISC
    cpe: libass_project:libass
    files: [ass]
    symbols: [ass_library_init]
    strings:
      - "No event format found, using fallback"
      - "Glyph bounding box too large: %dx%dpx"
      - "Invalid valign, assuming 0 (subtitle)"
    packages: [conda:libass]
    versions:
      - {string: '^tarball: (0\.1\d\.\d+)$', sample: ["tarball: 0.17.5", "0.17.5"]}

  - name: icu
    cpe: unicode:international_components_for_unicode
    files: [icuuc, "icuuc[0-9]*"]
    strings:
      - uchar_swapNames(token strings) failed
      - ures_swapResource(root res=%08x) failed
      - out of memory swapping %u unames.icu tokens
    packages: [conda:icu]
    versions:
      - {bare: '[4-9]\d\.\d', sample: ["56.1", "56.1"]}

  - name: libiconv
    licence: LGPL-2.1-or-later
    files: [iconv]
    symbols: [libiconv_set_relocation_prefix, libiconvlist]
    packages: [conda:libiconv]
    versions:
      - {variable: _libiconv_version, units: [0x100, 1], pattern: '^1\.\d+$', sample: ["0x10e", "1.14"]}

  - name: libunistring
    licence: LGPL-3.0-or-later OR GPL-2.0-or-later
    cpe: gnu:libunistring
    files: [unistring]
    symbols: [_libunistring_version]
    packages: [conda:libunistring]
    versions:
      # From 1.0 on, whose releases leave out a last zero.
      - variable: _libunistring_version
        units: [0x10000, 0x100, 1]
        pattern: '^([1-9]\.\d+)\.(?:0|(\d+))$'
        sample: ["0x10200", "1.2"]

  - name: utf8proc
    licence: MIT
    files: [utf8proc]
    symbols: [utf8proc_decompose_char]
    strings:
      - UTF-8 string is too long to be processed.
      - Invalid options for UTF-8 processing chosen.
      - Unassigned Unicode code point found in UTF-8 string.
    packages: [conda:libutf8proc]
    versions:
      - {function: utf8proc_version, sample: ["2.2.0", "2.2.0"]}
      - {function: nc_utf8proc_version, sample: ["2.9.0", "2.9.0"]}   # netCDF's copy
