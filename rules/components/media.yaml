# Audio and video. docs/components.md explains the keys.
version: 1
components:
  - name: ffmpeg
    licence:
      - {is: GPL-3.0-or-later, string: "license: GPL version 3 or later"}
      - {is: GPL-2.0-or-later, string: "license: GPL version 2 or later"}
      - {is: LGPL-3.0-or-later, string: "license: LGPL version 3 or later"}
      - {is: LGPL-2.1-or-later, string: "license: LGPL version 2.1 or later"}
    cpe: ffmpeg:ffmpeg
    files: [avutil, avcodec, avformat, avfilter, avdevice, swscale, swresample, postproc]
    symbols:
      - avutil_configuration
      - avcodec_configuration
      - avformat_configuration
      - avfilter_configuration
      - avdevice_configuration
      - swscale_configuration
      - swresample_configuration
      - postproc_configuration
    strings:
      - const_values array too small for %s
      - Generic error in an external library
      - Error setting option %s to value %s.
    packages: [conda:ffmpeg]
    versions:
      - {function: av_version_info, pattern: '^n?{version}', sample: ["2.8.6", "2.8.6"]}
      - {string: '^FFmpeg version n?{version}', sample: ["FFmpeg version 2.8.6", "2.8.6"]}

  - name: libaom
    licence: BSD-2-Clause
    cpe: aomedia:aomedia
    files: [aom]
    symbols: [aom_codec_version]
    strings:
      - Intra only frames cannot have refresh flags 0xFF
      - Film grain reference parameters not available
      - Adaptive quantization are not supported in large scale tile coding.
    packages: [conda:aom]
    versions:
      - {function: aom_codec_version, units: [0x10000, 0x100, 1], sample: ["0x30200", "3.2.0"]}
      - string: '^AOMedia Project AV1 (?:En|De)coder v?{version}'
        sample: ["AOMedia Project AV1 Decoder v3.2.0", "3.2.0"]

  - name: dav1d
    licence: BSD-2-Clause
    cpe: videolan:dav1d
    files: [dav1d]
    symbols: [dav1d_get_picture]
    strings:
      - Compiled without support for %d-bit decoding
      - Malformed ITU-T T.35 metadata message format
      - Frame size %dx%d exceeds limit %u
    packages: [conda:dav1d, conda:libdav1d7]
    versions:
      - {function: dav1d_version, pattern: '^{version}', sample: ["1.0.0", "1.0.0"]}

  - name: libvpx
    licence: BSD-3-Clause
    cpe: webmproject:libvpx
    files: [vpx]
    symbols: [vpx_codec_version]
    strings:
      - ts_target_bitrate entries are not strictly increasing
      - Truncated packet or corrupt partition 0 length
      - enable_auto_alt_ref expected boolean
      - Truncated key frame header
    packages: [conda:libvpx]
    versions:
      - {function: vpx_codec_version, units: [0x10000, 0x100, 1], sample: ["0x10b00", "1.11.0"]}
      - string: '^WebM Project VP[89] (?:En|De)coder v{version}'
        sample: ["WebM Project VP8 Encoder v1.11.0", "1.11.0"]

  - name: x264
    licence: GPL-2.0-or-later
    files: [x264]
    symbols: [x264_encoder_encode]
    strings:
      - "VBV maxrate unspecified, assuming CBR"
      - "Error: 2pass curve failed to converge"
      - options list in stats file not valid
    # x265 grew out of it, and kept many of its messages. It has no releases, and so no version.
    requires: 'H\.264/MPEG-4 AVC codec'

  - name: x265
    licence: GPL-2.0-or-later
    cpe: multicorewareinc:x265
    files: [x265]
    symbols: [x265_encoder_encode]
    strings:
      - radl must be between 0 and bframes
      - lowering VBV max bitrate to %dKbps
      - Unable to realloc bitstream buffer
    packages: [conda:x265]
    versions:
      - {variable: x265_version_str, pattern: '^{version}', sample: ["3.5+1-f0c1022b6", "3.5"]}

  - name: svt-av1
    licence: BSD-3-Clause-Clear
    files: [svtav1enc]
    symbols: [svt_av1_enc_init]
    strings:
      - "Instance %u: Profile 1 requires 4:4:4 color format"
      - "Instance %u: Forced Max Height must be at least 64"
      - Error in GOP indexing for hierarchical level %d
    packages: [conda:svt-av1]
    versions:
      - {function: svt_av1_get_version, pattern: '^v{version}', sample: ["v4.0.0", "4.0.0"]}
      - {bare: 'v{version}', near: ["SVT [build]  :\t%s %zu bit"], sample: ["v2.2.0", "2.2.0"]}

  - name: rav1e
    licence: BSD-2-Clause
    files: [rav1e]
    symbols: [rav1e_context_new]
    packages: [conda:rav1e]
    versions:
      - {function: rav1e_version_short, sample: ["0.6.6", "0.6.6"]}

  - name: openh264
    licence: BSD-2-Clause
    cpe: cisco:openh264
    files: [openh264]
    symbols: [WelsCreateSVCEncoder]
    strings:
      - WelsCheckRefFrameLimitation failed
      - "Change QP Range from(%d,%d) to (%d,%d)"
      - "ParamValidation(),Invalid iRCMode = %d"
    packages: [conda:openh264]
    versions:
      - {function: WelsGetCodecVersionEx, fields: [0, 4, 8], sample: ["1.8.0", "1.8.0"]}

  - name: opus
    licence: BSD-3-Clause
    cpe: opus-codec:opus
    files: [opus]
    symbols: [opus_decoder_init, opus_encoder_init]
    strings:
      - "assertion failed: !celt_isnan(norm)"
      - alg_quant() needs at least one pulse
      - alg_unquant() needs at least two dimensions
    packages: [conda:libopus]
    versions:
      - {string: 'libopus {version}', sample: ["libopus 1.6.1", "1.6.1"]}

  - name: libvorbis
    licence: BSD-3-Clause
    cpe: xiph.org:libvorbis
    files: [vorbis]
    symbols: [vorbis_synthesis_init]
    strings: [Xiph.Org libVorbis 1.3.7, Xiph.Org libVorbis I 20200704 (Reducing Environment)]
    packages: [conda:libvorbis]
    versions:
      - {string: '^Xiph\.Org libVorbis {version}$', sample: ["Xiph.Org libVorbis 1.3.5", "1.3.5"]}

  - name: libogg
    licence: BSD-3-Clause
    files: [ogg]
    symbols: [ogg_sync_pageseek]
    packages: [conda:libogg]

  - name: flac
    licence: BSD-3-Clause
    cpe: flac_project:flac
    files: [flac]
    symbols: [FLAC__stream_decoder_new]
    strings:
      - FLAC__STREAM_DECODER_SEARCH_FOR_METADATA
      - FLAC__STREAM_DECODER_READ_FRAME
      - FLAC__STREAM_ENCODER_OGG_ERROR
      - FLAC__STREAM_ENCODER_IO_ERROR
    packages: [conda:libflac]
    versions:
      - {variable: FLAC__VERSION_STRING, sample: ["1.3.1", "1.3.1"]}
      - {string: '^reference libFLAC {version} ', sample: ["reference libFLAC 1.3.1 20141125", "1.3.1"]}

  - name: lame
    licence: LGPL-2.0-or-later
    cpe: lame_project:lame
    files: [mp3lame]
    symbols: [lame_init_params]
    strings:
      - "Error: can't allocate VbrFrames buffer"
      - Internal buffer inconsistency. flushbits <> ResvSize
      - "INTERNAL ERROR IN VBR NEW CODE, please send bug report"
    packages: [conda:lame]
    versions:
      - {function: get_lame_short_version, sample: ["3.100", "3.100"]}
      - {string: '^LAME(\d\.\d+) ?$', sample: ["LAME3.100 ", "3.100"]}

  - name: mpg123
    licence: LGPL-2.1-only
    cpe: mpg123:mpg123
    files: [mpg123]
    symbols: [mpg123_parnew]
    strings:
      - Custom I/O obviously not prepared.
      - Not enough buffer space. (code 14)
      - "Note: Storing text from %s encoding"
    packages: [conda:mpg123]
    versions:
      - {function: mpg123_distversion, arguments: 3, sample: ["1.33.7", "1.33.7"]}

  - name: libsndfile
    licence: LGPL-2.1-or-later
    cpe: libsndfile_project:libsndfile
    files: [sndfile, sndfile_*, sndfile64bit]
    symbols: [sf_open_virtual]
    strings:
      - Error in PVF file. No PVF1 marker.
      - "Error in AIFF file, unknown chunk."
      - "Error : Bad SF_CHUNK_INFO pointer."
    packages: [conda:libsndfile]
    versions:
      - {string: 'libsndfile-{version}', sample: ["libsndfile-1.0.27", "1.0.27"]}

  - name: portaudio
    licence: MIT
    files: [portaudio, portaudio64bit*, portaudio_*]
    symbols: [Pa_OpenDefaultStream]
    strings:
      - Illegal combination of I/O devices
      - Can't write to an input only stream
      - Incompatible host API specific stream info
    packages: [conda:portaudio]
    versions:
      - string: '^PortAudio V{version}'
        sample: ["PortAudio V19.6.0-devel, revision 396fe4b6699ae929d3a685b3ef8a7e97396139a4", "19.6.0"]

  - name: soxr
    licence: LGPL-2.1-or-later
    files: [soxr]
    symbols: [soxr_create]
    strings:
      - "switch from stage %i to %i, x2 from %i to %i"
      - fir_len=%i phases=%i coef_interp=%i size=%.3gk
      - input function reported failure
    packages: [conda:soxr]
    versions:
      - {string: '^libsoxr-{version}$', sample: ["libsoxr-0.1.3", "0.1.3"]}

  - name: speex
    licence: BSD-3-Clause
    cpe: xiph:speex
    files: [speex]
    symbols: [speex_lib_ctl]
    strings:
      - This mode is meant to be used alone
      - "Do not own input buffer: not packing"
      - "assertion failed: SUBMODE(ltp_quant)"
    packages: [conda:speex]
    versions:
      - {bare: '1\.2\.\d', near: ["Unknown nb_mode_query request: "], sample: ["1.2.1", "1.2.1"]}

  - name: libtheora
    licence: BSD-3-Clause
    files: [theora, theoradec, theoraenc]
    symbols: [th_decode_alloc, th_encode_alloc]
    packages: [conda:libtheora]
    versions:
      - string: 'Xiph\.Org libtheora (\d\.\d\.\d) '
        sample: ["Xiph.Org libtheora 1.2.0 20250329 (Ptalarbvorm)", "1.2.0"]

  - name: alsa-lib
    licence: LGPL-2.1-or-later
    cpe: alsa-project:alsa-lib
    files: [asound]
    symbols: [snd_pcm_hw_open, _snd_pcm_hw_open]
    strings:
      - "Unable to set sw params for %s: %s"
      - "EXTPLUG: invalid parameter type %d"
      - Signed 24 bit Big Endian in 3bytes
    packages: [conda:alsa-lib]
    versions:
      - {function: snd_asoundlib_version, sample: ["1.1.5", "1.1.5"]}

  - name: sdl
    licence: Zlib
    cpe: libsdl:simple_directmedia_layer
    files: [sdl2, sdl3]
    symbols: [SDL_DYNAPI_entry]
    strings:
      - Audio subsystem is not initialized
      - Surfaces must not be locked during blit
      - That operation is not supported
    packages: [conda:sdl2, conda:sdl3]
    versions:
      - string: '^(?:SDL-)?(?:release-)?([23]\.\d+\.\d+)-(?:0-g[0-9a-f]+|no-vcs)'
        sample: ["release-3.2.6-0-g65864190c", "3.2.6"]
      - {file: '^libSDL(2)-2\.0\.so\.0\.([2-9]\d)00\.(\d+)$', sample: ["libSDL2-2.0.so.0.3200.56", "2.32.56"]}
      - string: '[/\\]SDL2-(2\.\d+\.\d+)[/\\]src[/\\]render'
        sample: ["C:\\temp\\SDL2-2.32.10\\src\\render\\opengl\\SDL_render_gl.c", "2.32.10"]

  - name: sdl_image
    licence: Zlib
    cpe: libsdl:sdl_image
    files: [sdl2_image]
    symbols: [IMG_LoadTyped_RW]
    strings:
      - Compressed ICO files not supported
      - ICO file with unsupported bit count
      - Unsupported or invalid ICO dimensions
    packages: [conda:sdl2_image]
    versions:
      - {file: '^libSDL(2)_image-2\.0\.so\.0\.([1-9]\d?)00\.(\d+)$', sample: ["libSDL2_image-2.0.so.0.600.3", "2.6.3"]}

  - name: sdl_mixer
    licence: Zlib
    files: [sdl2_mixer]
    symbols: [Mix_OpenAudioDevice]
    strings:
      - music is NULL and no playing music
      - "parse_id3v2: Unsupported version %d"
      - Jump not implemented for music type
    packages: [conda:sdl2_mixer]
    versions:
      - {file: '^libSDL(2)_mixer-2\.0\.so\.0\.([1-9]\d?)00\.(\d+)$', sample: ["libSDL2_mixer-2.0.so.0.600.3", "2.6.3"]}

  - name: sdl_ttf
    licence: Zlib
    files: [sdl2_ttf]
    symbols: [TTF_OpenFontIndexRW]
    strings:
      - LCD mode not possible with bitmap font
      - "Couldn't select size : no num_fixed_sizes"
      - LCD rendering is not available for non-scalable font
    packages: [conda:sdl2_ttf]
    versions:
      - {file: '^libSDL(2)_ttf-2\.0\.so\.0\.([2-9]\d)00\.(\d+)$', sample: ["libSDL2_ttf-2.0.so.0.2000.1", "2.20.1"]}

  - name: fluidsynth
    licence: LGPL-2.1-or-later
    cpe: fluidsynth:fluidsynth
    files: [fluidsynth]
    symbols: [new_fluid_audio_driver]
    strings:
      - Selected preset '%s' on channel %d
      - Instrument bag chunk size mismatch
      - "Failed to create server socket: %d"
    packages: [conda:fluidsynth]
    versions:
      - {function: fluid_version, arguments: 3, sample: ["2.2.8", "2.2.8"]}

  - name: libxmp
    licence: MIT
    files: [xmp]
    symbols: [xmp_create_context]
    versions:
      - {variable: xmp_version, sample: ["4.7.4", "4.7.4"]}

  - name: wavpack
    licence: BSD-3-Clause
    cpe: wavpack:wavpack
    files: [wavpack, wavpackdll]
    symbols: [WavpackUnpackSamples]
    versions:
      - {function: WavpackGetLibraryVersionString, sample: ["5.9.0", "5.9.0"]}

  - name: pulseaudio
    licence: LGPL-2.1-or-later
    cpe: pulseaudio:pulseaudio
    files: [pulse]
    symbols: [pa_context_new_with_proplist]
    packages: [conda:pulseaudio-client]
    versions:
      - {function: pa_get_library_version, sample: ["17.0.0", "17.0.0"]}

  - name: opusfile
    licence: BSD-3-Clause
    cpe: xiph:opusfile
    files: [opusfile]
    symbols: [op_open_callbacks]

  - name: portmidi
    licence: MIT
    files: [portmidi]
    symbols: [Pm_OpenInput]
