// Exercises six of the stb libraries and prints a digest of all that they make.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_TRUETYPE_IMPLEMENTATION
#define STB_SPRINTF_IMPLEMENTATION
#define STB_DS_IMPLEMENTATION
#include <stb/stb_ds.h>
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <stb/stb_sprintf.h>
#include <stb/stb_truetype.h>
#include <stb/stb_vorbis.h>

#define FONT "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
#define SOUND "/usr/share/sounds/freedesktop/stereo/complete.oga"
#define NEED(condition) ((condition) ? (void)0 : (fprintf(stderr, "%s\n", #condition), exit(1)))

enum { WIDTH = 67, HEIGHT = 45 };

static void show(const char *what, const void *data, size_t size) {
  unsigned long long hash = 14695981039346656037U;
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ ((const unsigned char *)data)[i]) * 1099511628211U;
  printf("%s: %zu bytes, %016llx\n", what, size, hash);
}

static unsigned char *read_all(const char *path) {
  unsigned char *bytes = NULL;
  FILE *file = fopen(path, "rb");
  NEED(file);
  for (int c; (c = getc(file)) != EOF;)
    arrput(bytes, c);
  fclose(file);
  return bytes;
}

static void append(void *context, void *data, int size) {
  memcpy(arraddnptr(*(unsigned char **)context, size), data, size);
}

static void decode(const char *format, unsigned char *file, const unsigned char *exact, int given) {
  int size = arrlen(file), w, h, n;
  show(format, file, size);
  NEED(stbi_info_from_memory(file, size, &w, &h, &n) && w == WIDTH && h == HEIGHT);
  for (int channels = 1; channels <= 4; channels++) {
    stbi_set_flip_vertically_on_load_thread(channels != given);
    unsigned char *pixels = stbi_load_from_memory(file, size, &w, &h, &n, channels);
    NEED(pixels && (!exact || channels != given || !memcmp(pixels, exact, w * h * channels)));
    show(" pixels", pixels, w * h * channels);
    free(pixels);
  }
  void *wide = stbi_load_16_from_memory(file, size, &w, &h, &n, 3);
  show(" 16 bits", wide, w * h * 6);
  free(wide);
  wide = stbi_loadf_from_memory(file, size, &w, &h, &n, 3);
  show(" floats", wide, w * h * 12);
  free(wide);
  free(stbi_load_from_memory(file, 9, &w, &h, &n, 0));
  printf(" cut short: %s\n", stbi_failure_reason());
  arrfree(file);
}

static void images(void) {
  static unsigned char pixels[WIDTH * HEIGHT * 4];
  static float light[WIDTH * HEIGHT * 4];
  unsigned seed = 1;
  for (int i = 0; i < WIDTH * HEIGHT * 4; i++) {
    seed = seed * 1103515245 + 12345;
    pixels[i] = i / 300 % 3 ? i % WIDTH * 3 + i / 97 : seed >> 24;
    light[i] = pixels[i] * pixels[i] / 3000.0f;
  }
  for (int n = 1; n <= 4; n++) {
    unsigned char *png = NULL, *bmp = NULL, *tga = NULL, *jpg = NULL, *hdr = NULL;
    NEED(stbi_write_png_to_func(append, &png, WIDTH, HEIGHT, n, pixels, 0));
    NEED(stbi_write_bmp_to_func(append, &bmp, WIDTH, HEIGHT, n, pixels));
    NEED(stbi_write_tga_to_func(append, &tga, WIDTH, HEIGHT, n, pixels));
    NEED(stbi_write_jpg_to_func(append, &jpg, WIDTH, HEIGHT, n, pixels, 24 * n));
    NEED(stbi_write_hdr_to_func(append, &hdr, WIDTH, HEIGHT, n, light));
    decode("png", png, pixels, n);
    decode("bmp", bmp, n == 3 ? pixels : NULL, n);
    decode("tga", tga, pixels, n);
    decode("jpg", jpg, NULL, n);
    decode("hdr", hdr, NULL, n);
  }
}

static void fonts(void) {
  unsigned char *file = read_all(FONT);
  stbtt_fontinfo font;
  NEED(stbtt_InitFont(&font, file, 0));
  static const int letters[] = {'A', 'g', '@', '&', 0xe9, 0x3a9, 0x416, 0x221e};
  for (int i = 0; i < 8; i++) {
    int w, h, x, y, advance, bearing;
    float scale = stbtt_ScaleForPixelHeight(&font, 14 + 9 * i);
    stbtt_GetCodepointHMetrics(&font, letters[i], &advance, &bearing);
    printf("%d %d %d\n", advance, bearing, stbtt_GetCodepointKernAdvance(&font, letters[i], 'V'));
    unsigned char *bits =
        stbtt_GetCodepointBitmapSubpixel(&font, scale, scale, 0.3f, 0, letters[i], &w, &h, &x, &y);
    show("glyph", bits, w * h);
    free(bits);
    bits = stbtt_GetCodepointSDF(&font, scale / 2, letters[i], 3, 128, 20, &w, &h, &x, &y);
    show("distance field", bits, w * h);
    free(bits);
  }
  static unsigned char atlas[256 * 256];
  static stbtt_packedchar packed[95];
  stbtt_pack_context packer;
  NEED(stbtt_PackBegin(&packer, atlas, 256, 256, 0, 1, NULL));
  stbtt_PackSetOversampling(&packer, 2, 2);
  NEED(stbtt_PackFontRange(&packer, file, 0, 12, 32, 95, packed));
  stbtt_PackEnd(&packer);
  show("atlas", atlas, sizeof atlas);
  show("places", packed, sizeof packed);
  arrfree(file);
}

static void sound(void) {
  unsigned char *file = read_all(SOUND);
  int channels, rate, error;
  short *samples;
  int count = stb_vorbis_decode_memory(file, arrlen(file), &channels, &rate, &samples);
  NEED(count > 1000);
  show("samples", samples, count * channels * sizeof *samples);
  free(samples);
  stb_vorbis *stream = stb_vorbis_open_memory(file, arrlen(file), &error, NULL);
  static float floats[2000];
  NEED(stream && stb_vorbis_seek(stream, count / 3));
  NEED(stb_vorbis_get_samples_float_interleaved(stream, channels, floats, 2000));
  show("after a seek", floats, sizeof floats);
  printf("%a seconds at %d\n", stb_vorbis_stream_length_in_seconds(stream), rate);
  stb_vorbis_close(stream);
  arrfree(file);
}

static void formats(void) {
  static const double values[] = {0, -0.0, 1.5, -2.675, 1e-310, 1.7e308, 123456789.125, 1.0 / 0};
  char text[1024];
  for (int i = 0; i < 8; i++) {
    double x = values[i];
    stbsp_snprintf(text, sizeof text, "%f|%+.12e|%g|%a|%'15.2f|%$d|%-6.3s|%#llx|%b|%c", x, x, x, x,
                   x, 1 << 4 * i, "string", -1LL << i, i * 37, 'a' + i);
    puts(text);
  }
}

static void tables(void) {
  struct {
    long key;
    double value;
  } *map = NULL;
  struct {
    char *key;
    int value;
  } *names = NULL;
  sh_new_arena(names);
  for (long i = 0; i < 5000; i++) {
    long key = i * i % 1009, gone = i % 700;
    char name[16];
    stbsp_sprintf(name, "n%ld", key);
    hmput(map, key, i / 4.0);
    shput(names, name, i);
    if (i % 3 == 0)
      (void)hmdel(map, gone);
  }
  show("map", map, hmlen(map) * sizeof *map);
  printf("%td names, %d\n", shlen(names), shget(names, "n144"));
  hmfree(map);
  shfree(names);
}

int main(void) {
  images();
  fonts();
  sound();
  formats();
  tables();
}
